"""Images and sequences on one core, for jets of 50 constituents on average, against the rates that they must reach."""

import time

import numpy as np

from benchmarks.common import Row
from jetloom.graphs.computed import image, sequence
from jetloom.physics.images import images
from jetloom.physics.kinematics import wrap
from jetloom.ragged import Ragged
from jetloom.table import Table

JETS, TARGETS = 20_000, {"images": 5000, "sequences": 2000}


def _jets():
    rng = np.random.default_rng(0)
    parts = Ragged.from_counts(rng.negative_binomial(8, 8 / 58, JETS).clip(3, 200), {})
    axes = rng.uniform([[-2], [-np.pi]], [[2], [np.pi]], (2, JETS))
    eta, phi = axes[:, parts.row] + rng.normal(0, 0.25, (2, parts.n_items))
    columns = {"pt": rng.lognormal(1.5, 1.3, parts.n_items), "eta": eta, "phi": wrap(phi), "mass": 0 * eta}
    parts = parts.with_columns(**{name: values.astype(np.float32) for name, values in columns.items()})
    return Table(JETS, {"mass": rng.uniform(20, 200, JETS)}, {"part": parts})


def _images(table):
    x, y = image.compute(table, image.Options()).values()
    return images(table.nodes["part"].with_columns(x=x, y=y, value=table["part_pt"]), 37, 1.5).toarray()


def run():
    table = _jets()
    for case, make in (("images", _images), ("sequences", lambda jets: sequence.compute(jets, sequence.Options()))):
        seconds = []
        for _ in range(4):  # the first may compile
            start = time.process_time()
            make(table)
            seconds.append(time.process_time() - start)
        yield Row(f"jet {case}", JETS / np.median(seconds[1:]), note=f"the target is {TARGETS[case]}")
