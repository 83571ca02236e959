"""Training and prediction speed: whole epochs of the real job, with validation, against each peer's best setting."""

import sys
import time
from statistics import median

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.common import WORK, Row, finish, start_job
from benchmarks.jets import KIND_OF, blueprint, random_cache
from benchmarks.peer import DEVICE, GPU, Peer, clock
from benchmarks.peer_models import NAMES
from jetloom.deploy.predict import probabilities
from jetloom.files import read_json
from jetloom.graphs.store import Stored
from jetloom.training.blocks import Blocks
from jetloom.training.buffer import pack
from jetloom.training.packing import Packer
from jetloom.training.saved import load

TRAIN = "jetloom.training.train:train"
# For each kind of jet: the batch size, and the jets in an epoch.
SIZES = {"track": (4000, 800_000), "part": (512, 102_400)} if GPU else {"track": (1000, 7000), "part": (64, 896)}
MODES = {
    "gn2": ["flash", "flash compiled"] if GPU else ["eager", "compiled"],
    "part": ["eager", "compiled", "compiled static"] if GPU else ["eager", "compiled static"],
    "particlenet": ["eager", "compiled", "compiled static"] if GPU else ["eager", "compiled"],
    "gn1": ["eager"],
}


def task_of(model, **settings):
    batch_size, jets = SIZES[KIND_OF[model]]
    settings = {"batch_size": batch_size, "epochs": 4, "learning_rate": 1e-4} | settings
    return {"cache": random_cache(KIND_OF[model], jets), "blueprint": blueprint(model), "settings": settings}


def start_ours(model, label, **settings):
    return start_job(TRAIN, WORK / f"{model}-{label}", name=model, seed=1, **task_of(model, **settings))


def ours(model, label, **settings):
    """The median rate of the epochs after the first, and the seconds before the first."""
    finish(start_ours(model, label, **settings))
    about = read_json(WORK / f"{model}-{label}" / "model.json")
    return median(row["jets_per_second"] for row in about["history"][1:]), about["preparation_seconds"]


def flops_per_jet(model):
    """Of the linear layers, forward and backward, on a batch with no room to spare."""
    task, tagger = task_of(model), blueprint(model).build()
    block = Blocks(Stored(task["cache"] / "train.parquet", "cache"), task["blueprint"].columns, 8).sample()
    size, pairs = 1000 if KIND_OF[model] == "track" else 64, tagger.network.pairs
    layout = next(Packer.suiting(block.counts, size, pairs, fixed=False).layouts(block.counts, np.arange(size)))
    with FlopCounterMode(display=False) as counter:
        tagger(pack(block, layout, pairs).batch)
    counts = counter.get_flop_counts()["Global"]
    return 3 * sum(counts.get(operation, 0) for operation in (torch.ops.aten.mm, torch.ops.aten.addmm)) / size


def peak_flops():
    size, dtype = (8192, torch.bfloat16) if GPU else (2048, torch.float32)
    matrix, seconds = torch.randn(size, size, device=DEVICE, dtype=dtype), []
    for _ in range(10):
        start = clock()
        matrix @ matrix
        seconds.append(clock() - start)
    return 2 * size**3 / min(seconds)


def prediction(model):
    """From the Parquet file to probabilities in memory; the faster of two passes."""
    (tagger, described), seconds = load(WORK / f"{model}-best"), []
    stored = Stored(task_of(model)["cache"] / "test.parquet", "cache")
    for _ in range(2):
        start = time.perf_counter()
        probabilities(tagger, Blocks(stored, described.columns, 4), DEVICE)
        seconds.append(time.perf_counter() - start)
    return stored.n_rows / min(seconds)


def peer_rates(model, modes, warm):
    """Each mode's result, timed one by one. Those in `warm` have been started already."""
    results = {}
    for mode in modes:
        peer = warm.get((model, mode)) or Peer(model=model, mode=mode, **task_of(model))
        if peer.wait() and (found := peer.go().result()):
            results[mode] = found
        else:
            print(f"{NAMES[model]} fails as {mode}: see {peer.log}", file=sys.stderr)
    every = "; ".join(f"{mode} {found['rate']:.0f} after {found['warm_up']:.0f} s" for mode, found in results.items())
    return max((found["rate"] for found in results.values()), default=None), f"{NAMES[model]}: {every}"


def run(models=tuple(MODES)):
    warm = {}
    if GPU:  # everything compiles at once, and is then timed alone
        warm = {(m, mode): Peer(model=m, mode=mode, **task_of(m)) for m in models for mode in MODES[m]}
        finish(*[start_ours(model, "first", epochs=1, compile=True) for model in models])
        for peer in warm.values():
            peer.wait()
    peak = peak_flops()
    for model in models:
        (peer, note), (rate, again) = peer_rates(model, MODES[model], warm), ours(model, "best", compile=GPU)
        yield Row(f"train {model}", rate, peer, note=note)
        share = 100 * rate * flops_per_jet(model) / peak
        yield Row(f"share of peak {model}", share, unit="%", note=f"of {peak:.3g} FLOP/s")
        yield Row(f"predict {model}", prediction(model))
        if GPU:
            first = read_json(WORK / f"{model}-first" / "model.json")["preparation_seconds"]
            yield Row(f"compile {model}", first, unit="s", note=f"{again:.0f} s from the cache")
        else:
            yield Row(f"train {model}, the peer with our allocator", rate, peer_rates(model, ["allocator"], {})[0])
    for model in models if GPU else ():
        yield Row(f"train {model} without compiling", ours(model, "plain", compile=False, epochs=2)[0])
