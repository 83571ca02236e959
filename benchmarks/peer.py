"""A peer in a process of its own. Its jets are normalised, padded and on the device beforehand: it pays for no loader.

It prints one line when it is warm, waits for one, does its task, and prints the result as JSON.
"""

import json
import subprocess
import sys
import time
import warnings
from pathlib import Path
from statistics import median

import numpy as np
import torch
from pydantic_core import to_json

from benchmarks.common import WORK
from benchmarks.peer_models import PEERS
from jetloom.graphs.store import Stored
from jetloom.study.models import Training
from jetloom.training.blocks import Blocks
from jetloom.training.hardware import choose_device
from jetloom.training.loop import schedule
from jetloom.training.saved import Blueprint

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
GPU = DEVICE.type == "cuda"
_BATCHES = 8 if GPU else 3


class Peer:
    """The handle of such a process."""

    def __init__(self, **task):
        self.task, pipe = task, subprocess.PIPE
        command = [sys.executable, "-m", "benchmarks.peer", to_json(task).decode()]
        self.log = WORK / f"peer-{task['model']}-{task['mode'].replace(' ', '-')}-{task.get('seed', 0)}.log"
        with self.log.open("w") as log:
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, text=True)
        self._ready = None

    def wait(self):
        if self._ready is None:
            self._ready = bool(self._process.stdout.readline())
        return self._ready

    def go(self):
        print(file=self._process.stdin, flush=True)
        return self

    def result(self):
        printed = self._process.communicate()[0]
        return None if self._process.returncode else json.loads(printed.splitlines()[-1])


def padded(block, tagger, peer, jets=None):
    counts = torch.from_numpy(block.counts[:jets])
    end, features = int(counts.sum()), len(tagger.normalise_nodes.centre)
    mask = (torch.arange(40 if counts.max() <= 40 else 128) < counts[:, None]).to(DEVICE)
    nodes = torch.from_numpy(block.nodes[:end])
    flat = {"nodes": tagger.normalise_nodes(nodes[:, :features])}
    flat["geometry"] = getattr(peer, "prepare", torch.clone)(nodes[:, features:])
    flat |= {name: torch.from_numpy(getattr(block, name)[:end]).long() for name in ("origin", "vertex")}
    found = {
        name: torch.zeros((*mask.shape, *each.shape[1:]), dtype=each.dtype, device=DEVICE)
        for name, each in flat.items()
    }
    for name, values in flat.items():
        found[name][mask] = values.to(DEVICE)
    own = {
        "jets": tagger.normalise_jets(torch.from_numpy(block.jets[:jets])),
        "label": torch.from_numpy(block.label[:jets]).long(),
    }
    return found | {"mask": mask} | {name: values.to(DEVICE) for name, values in own.items()}


def clock():
    torch.cuda.synchronize() if GPU else None
    return time.perf_counter()


class Trainer:
    def __init__(self, model, mode, cache, blueprint, settings, seed=0, **_):
        torch.manual_seed(seed)
        self.settings, self._cache, self._blueprint = Training(**settings), Path(cache), Blueprint(**blueprint)
        self._tagger, self.sample = self._blueprint.build(), self.blocks("train").sample()
        self._tagger.normalise_nodes.fit(self.sample.nodes[:200_000])
        self._tagger.normalise_jets.fit(self.sample.jets)
        origins = torch.from_numpy(self.sample.origin).clamp(min=0).bincount(minlength=8).clamp(min=1)
        sizes = len(self._tagger.normalise_nodes.centre), self.sample.jets.shape[1], len(self._blueprint.classes)
        self.peer = PEERS[model](sizes, mode, (origins.max() / origins).clamp(max=100)).to(DEVICE)
        if "compiled" in mode:
            # weaver's ParT does not compile with mixed-order reductions.
            options = {"triton.mix_order_reduction": False} if model == "part" else None
            self.peer.net.compile(dynamic=False if "static" in mode else None, options=options)
        self.optimiser = torch.optim.AdamW(
            self.peer.parameters(), 1e-4, weight_decay=self.settings.weight_decay, fused=True
        )

    def blocks(self, split):
        return Blocks(Stored(self._cache / f"{split}.parquet", "cache"), self._blueprint.columns, 100)

    def on_device(self, block, jets=None):
        return padded(block, self._tagger, self.peer, jets)

    def batches(self, data, order):
        for rows in order.split(self.settings.batch_size):
            yield getattr(self.peer, "collate", dict)({name: values[rows] for name, values in data.items()})

    def forward(self, batch):
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=GPU):
            return self.peer(batch)

    def step(self, batch):
        self.optimiser.zero_grad()
        self.forward(batch)[0].backward()
        self.optimiser.step()

    @torch.no_grad()
    def logits(self, data):
        self.peer.eval()
        order = torch.arange(len(data["label"]), device=DEVICE)
        found = torch.cat([self.forward(batch)[1].float() for batch in self.batches(data, order)])
        self.peer.train()
        return found


def speed(trainer, ready):
    jets = _BATCHES * trainer.settings.batch_size
    batches = list(trainer.batches(trainer.on_device(trainer.sample, jets), torch.arange(jets, device=DEVICE)))
    start, repeats = clock(), 3 if GPU else 1
    for batch in batches * (3 if GPU else 2):  # weaver starts to trim its padding after five steps
        trainer.step(batch)
    warm_up, rates = clock() - start, []
    ready()
    for _ in range(3):
        start = clock()
        for batch in batches * repeats:
            trainer.step(batch)
        rates.append(repeats * jets / (clock() - start))
    return {"rate": median(rates), "warm_up": warm_up, "parameters": sum(p.numel() for p in trainer.peer.parameters())}


def quality(trainer, ready, out):
    """Our schedule and our rule for the epoch to keep, by the jet loss; the logits of that epoch go to `out`."""
    train, validation = (trainer.on_device(next(trainer.blocks(split).stream())) for split in ("train", "validation"))
    settings, size, seen, best = trainer.settings, len(train["label"]), 0, np.inf
    ready()
    start = clock()
    for _ in range(settings.epochs):
        for batch in trainer.batches(train, torch.randperm(size, device=DEVICE)):
            seen += len(batch["label"])
            trainer.optimiser.param_groups[0]["lr"] = settings.learning_rate * schedule(seen / (settings.epochs * size))
            trainer.step(batch)
        logits = trainer.logits(validation)
        if (loss := torch.nn.functional.cross_entropy(logits, validation["label"]).item()) < best:
            best, kept = loss, logits
    np.save(out, kept.double().softmax(dim=1).cpu().numpy())
    return {"seconds": clock() - start}


def main(task):
    def ready():
        torch.cuda.empty_cache()
        print("ready", flush=True)
        input()

    warnings.simplefilter("ignore")
    torch.set_float32_matmul_precision("high" if GPU else "highest")
    if task["mode"] == "allocator":
        choose_device("cpu")
    trainer = Trainer(**task)
    print(json.dumps(quality(trainer, ready, task["out"]) if "out" in task else speed(trainer, ready)))


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
