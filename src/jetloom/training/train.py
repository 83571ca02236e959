"""One training job: from a cache to a stored model."""

import time
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch

from jetloom.graphs.store import Stored
from jetloom.nn.tagger import Tagger
from jetloom.ragged import Array
from jetloom.study.models import Training
from jetloom.training.blocks import Block, Blocks
from jetloom.training.buffer import pack
from jetloom.training.group import Group, joined
from jetloom.training.hardware import choose_device, compiles, uses_bf16
from jetloom.training.loader import Loader
from jetloom.training.loop import fit
from jetloom.training.objectives import Objective
from jetloom.training.packing import Packer
from jetloom.training.progress import Progress
from jetloom.training.saved import Blueprint, save
from jetloom.training.step import Steps

_NORMALISATION_NODES, _EXAMPLE_JETS = 200_000, 20_000


def train(out: Path, name: str, cache: Path, blueprint: Blueprint, settings: Training, seed: int) -> None:
    torch.manual_seed(seed)
    device, tagger = choose_device(settings.device), blueprint.build()
    stored = [Stored(cache / f"{split}.parquet", "cache") for split in ("train", "validation")]
    weights, total = _class_weights(stored[0], settings), sum(split.n_rows for split in stored)
    blocks = [Blocks(split, blueprint.columns, settings.memory_gb * split.n_rows / total, weights) for split in stored]
    sample = blocks[0].sample()
    tagger.normalise_nodes.fit(sample.nodes[:: len(sample.nodes) // _NORMALISATION_NODES + 1])
    tagger.normalise_jets.fit(sample.jets)

    about: dict[str, Any] = {"name": name, "seed": seed, "settings": settings.model_dump(), "jets": len(blocks[0])}
    about |= {"parameters": _parameters(tagger), "torch": torch.__version__, "features": stored[0].metadata["features"]}
    with joined(device) as group:
        if about["parameters"]:
            torch.manual_seed(seed + (group.rank << 32))  # for dropout, now that all have the same first weights
            steps, loaders, setup = _set_up(tagger, blocks, sample, settings, device, group)
            shown = Progress(name, settings.epochs * len(blocks[0]), out / "tensorboard") if group.rank == 0 else None
            with closing(shown) if shown else nullcontext():
                about |= setup | {"history": fit(steps, loaders[0], loaders[1], settings, seed, shown)}
        else:
            packer = Packer.suiting(sample.counts, settings.batch_size, tagger.network.pairs, fixed=False)
            for packed in Loader(blocks[0], packer, torch.device("cpu")).batches():
                tagger.network.fill(packed.batch)
        if group.rank == 0:
            save(out, tagger.cpu(), blueprint, about)


def _parameters(tagger: Tagger) -> int:
    return sum(parameter.numel() for parameter in tagger.parameters())


def _class_weights(train: Stored, settings: Training) -> Array | None:
    if settings.weights == "spectra":
        return None
    counts = np.sum([sample["jets"]["train"] for sample in train.metadata["samples"].values()], axis=0)
    return counts.mean() / counts if settings.weights == "classes" else np.ones(len(counts))


def _set_up(
    tagger: Tagger, blocks: list[Blocks], sample: Block, settings: Training, device: torch.device, group: Group
) -> tuple[Steps, list[Loader], dict[str, Any]]:
    """The steps, a loader for each split, and what was chosen."""
    network, n_jets = tagger.network, len(blocks[0])
    settings = settings.model_copy(update={"batch_size": min(settings.batch_size, n_jets)})
    nodes_seen = settings.epochs * n_jets * (1 + float(sample.counts.mean()))
    compiled = network.fixed_shapes and compiles(settings, device, _parameters(tagger) * nodes_seen)
    fixed = network.fixed_shapes and (compiled or device.type == "cuda")
    packer = Packer.suiting(sample.counts, settings.batch_size, network.pairs, fixed, group.size)
    loaders = [Loader(split, packer, device, group.rank) for split in blocks]

    order = np.random.default_rng(0).permutation(len(sample))[:_EXAMPLE_JETS]
    pairs = network.pairs if "vertex" in network.task_weights() else "none"
    examples = (
        pack(sample, each, pairs).batch for each in Packer(1000, pairs, packer.width).layouts(sample.counts, order)
    )
    steps, start = (
        Steps(tagger, Objective(network.task_weights(), examples), settings, device, group),
        time.perf_counter(),
    )
    if fixed:
        steps.prepare(loaders[0].pack(sample, next(packer.layouts(sample.counts, order))), compiled)
    hardware = torch.cuda.get_device_name(device) if device.type == "cuda" else f"{torch.get_num_threads()}-thread CPU"
    chosen = {
        "device": hardware if group.size == 1 else f"{group.size} x {hardware}",
        "precision": "bf16" if uses_bf16(settings, device) else "fp32",
        "compiled": compiled,
        "preparation_seconds": time.perf_counter() - start,
        "tasks": steps.tasks,
        "tasks_without_labels": [task for task in network.task_weights() if task not in steps.tasks],
    }
    return steps, loaders, chosen
