"""One training job: from a cache to a stored model."""

import time
from contextlib import closing
from itertools import islice
from math import ceil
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
    blocks = [Blocks(split, blueprint.inputs, settings.memory_gb * split.n_rows / total, weights) for split in stored]
    sample = blocks[0].sample()
    tagger.normalise_nodes.fit(sample.nodes[:: len(sample.nodes) // _NORMALISATION_NODES + 1])
    tagger.normalise_jets.fit(sample.jets)

    about: dict[str, Any] = {"name": name, "seed": seed, "settings": settings.model_dump(), "jets": len(blocks[0])}
    about |= {"parameters": sum(parameter.numel() for parameter in tagger.parameters()), "torch": torch.__version__}
    about["features"] = stored[0].metadata["features"]
    if about["parameters"]:
        about |= _optimise(tagger, blocks, sample, settings, device, seed, name, out)
    else:
        packer = Packer.suiting(sample.counts, settings.batch_size, tagger.network.pairs, fixed=False)
        for packed in Loader(blocks[0], packer, torch.device("cpu")).batches():
            tagger.network.fill(packed.batch)
    save(out, tagger.cpu(), blueprint, about)


def _class_weights(train: Stored, settings: Training) -> Array | None:
    if settings.weights == "spectra":
        return None
    counts = np.sum([sample["jets"]["train"] for sample in train.metadata["samples"].values()], axis=0)
    return counts.mean() / counts if settings.weights == "classes" else np.ones(len(counts))


def _optimise(
    tagger: Tagger,
    blocks: list[Blocks],
    sample: Block,
    settings: Training,
    device: torch.device,
    seed: int,
    name: str,
    out: Path,
) -> dict[str, Any]:
    network, n_jets = tagger.network, len(blocks[0])
    settings = settings.model_copy(update={"batch_size": min(settings.batch_size, n_jets)})
    compiled = network.fixed_shapes and compiles(settings, device, settings.epochs * ceil(n_jets / settings.batch_size))
    fixed = network.fixed_shapes and (compiled or device.type == "cuda")
    packer = Packer.suiting(sample.counts, settings.batch_size, network.pairs, fixed)
    loaders = Loader(blocks[0], packer, device), Loader(blocks[1], packer, device)

    order = np.random.default_rng(0).permutation(len(sample))[:_EXAMPLE_JETS]
    layouts = list(islice(packer.layouts(sample.counts, order), 200))
    objective = Objective(network.task_weights(), (pack(sample, layout, network.pairs).batch for layout in layouts))
    steps = Steps(tagger.to(device), objective.to(device), settings, device)
    start = time.perf_counter()
    if fixed:
        steps.prepare(loaders[0].pack(sample, layouts[0]), compiled)
    preparation = time.perf_counter() - start

    with closing(Progress(name, settings.epochs * n_jets, out / "tensorboard")) as progress:
        history = fit(tagger, steps, objective.names, loaders, settings, seed, progress)
    return {
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else f"CPU x {torch.get_num_threads()}",
        "precision": "bf16" if uses_bf16(settings, device) else "fp32",
        "compiled": compiled,
        "preparation_seconds": preparation,
        "tasks": objective.names,
        "tasks_without_labels": [task for task in network.task_weights() if task not in objective.names],
        "history": history,
    }
