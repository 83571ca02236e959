"""Caches of random jets with real multiplicities: speed does not depend on the values."""

import numpy as np

from benchmarks.common import WORK
from jetloom.graphs.store import writing
from jetloom.models.registry import ARCHITECTURES
from jetloom.ragged import Ragged
from jetloom.table import Table
from jetloom.training.saved import Blueprint

# Nodes in a jet are negative binomial: its shape, mean, least and most. Then the node features and the classes.
KINDS = {"track": (4, 9, 1, 40, 21, 3), "part": (6, 39, 3, 128, 17, 10)}
KIND_OF = {"gn1": "track", "gn2": "track", "part": "part", "particlenet": "part", "lorentznet": "part"}


def blueprint(model):
    kind, architecture = KIND_OF[model], ARCHITECTURES[model]
    *_, features, classes = KINDS[kind]
    inputs = [f"{kind}_x{number}" for number in range(features)] + ["pt", "eta"] * (kind == "track")
    geometry = [f"{kind}_{name}" for name in architecture.geometry]
    return Blueprint(architecture.path, {}, inputs, [f"class{n}" for n in range(classes)], None, geometry)


def random_cache(kind, jets):
    """`jets` to train on, and validation and test jets in the default proportions."""
    folder, rng = WORK / f"{kind}-{jets}", np.random.default_rng(jets)
    for split, size in (("train", jets), ("validation", jets // 7), ("test", 2 * jets // 7)):
        if not (folder / f"{split}.parquet").exists():
            with writing(folder / f"{split}.parquet", "cache") as writer:
                writer.metadata = {"classes": [f"class{n}" for n in range(KINDS[kind][-1])], "split": split}
                writer.metadata |= {"samples": {"random": {}}, "definition": {}}
                for start in range(0, size, 65_536):
                    writer.write(_table(kind, min(65_536, size - start), rng))
    return folder


def _table(kind, size, rng):
    shape, mean, least, most, features, classes = KINDS[kind]
    nodes = Ragged.from_counts(rng.negative_binomial(shape, shape / (shape + mean), size).clip(least, most), {})

    def normal(count=nodes.n_items):
        return rng.standard_normal(count, np.float32)

    columns = {f"x{number}": normal() for number in range(features)}
    if kind == "track":
        columns |= {
            "origin": rng.integers(0, 8, nodes.n_items, "i1"),
            "vertex": rng.integers(0, 3, nodes.n_items, "i2"),
        }
    else:
        eta, phi = 0.2 * normal(), 0.2 * normal()
        columns |= {
            "pt": np.exp(1 + normal()),
            "eta": eta,
            "phi": phi,
            "deta": eta,
            "dphi": phi,
            "mass": 0 * eta + 0.14,
        }
    scalars = {"pt": normal(size), "eta": normal(size), "label": rng.integers(0, classes, size, "i2")}
    scalars |= dict.fromkeys(("file_id", "entry", "jet_index", "event_id"), np.arange(size))
    scalars |= {"sample": np.zeros(size, "i2"), "train_weight": np.ones(size, "f4")}
    return Table(size, scalars, {kind: nodes.with_columns(**columns)})
