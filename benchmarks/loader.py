"""The loader alone, on one core: b-tagging jets with their pairs, in batches of 4000."""

import os
import time

import numpy as np
import torch

from benchmarks.common import Row
from benchmarks.jets import blueprint, random_cache
from jetloom.graphs.store import Stored
from jetloom.training.blocks import Blocks
from jetloom.training.loader import Loader
from jetloom.training.packing import Packer


def run():
    stored, columns = Stored(random_cache("track", 800_000) / "train.parquet", "cache"), blueprint("gn2").columns
    cores, size_gb = os.sched_getaffinity(0), 4 * stored.n_values(columns) / 1e9
    for case, memory_gb in (("from memory", 4), ("streaming ten times its budget", size_gb / 10)):
        blocks, seconds = Blocks(stored, columns, memory_gb), []
        loader = Loader(
            blocks, Packer.suiting(blocks.sample().counts, 4000, "ordered", fixed=True), torch.device("cpu")
        )
        for thread in os.listdir("/proc/self/task"):  # noqa: PTH208
            os.sched_setaffinity(int(thread), {min(cores)})
        for epoch in range(4):
            start = time.perf_counter()
            assert sum(len(packed.jets) for packed in loader.batches(np.random.default_rng(epoch))) == len(blocks)
            seconds.append(time.perf_counter() - start)
        for thread in os.listdir("/proc/self/task"):  # noqa: PTH208
            os.sched_setaffinity(int(thread), cores)
        yield Row(f"loader {case}", len(blocks) / np.median(seconds[1:]))
