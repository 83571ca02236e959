"""A model's predictions for the jets of a cache, by the packed path that trained it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from jetloom.errors import JetloomError
from jetloom.graphs.store import Stored, writing
from jetloom.nn import Batch, Prediction
from jetloom.nn.attention import pair_matrix
from jetloom.nn.tagger import Tagger
from jetloom.physics.components import union_find
from jetloom.ragged import Array, Ragged, spans
from jetloom.table import Table, kind_among
from jetloom.training.blocks import Block, Blocks, Held
from jetloom.training.hardware import choose_device
from jetloom.training.loader import Loader
from jetloom.training.packing import Packer
from jetloom.training.saved import Blueprint, load

KEYS = ("file_id", "entry", "jet_index")
# Nodes in a batch: enough to fill a GPU, and few enough to stay in a CPU's cache.
_BATCH_NODES = {"cuda": 100_000, "cpu": 2000}


def predict(
    out: Path, model: Path, files: dict[str, Path], device: str, memory_gb: float, scores: Path | None = None
) -> None:
    """For each of a cache's `files`, write one of that name in `out`: the same rows, with KEYS and the predictions.

    `scores` is the folder of the other models' outputs that are inputs.
    """
    tagger, blueprint = load(model)
    for stem, path in files.items():
        stored = Stored(path, "cache", scores and scores / f"{stem}.parquet")
        groups = stored.chunks(KEYS)
        with writing(out / f"{stem}.parquet", "predictions") as writer:
            writer.metadata = {"split": stored.metadata["split"], "classes": blueprint.classes}
            for block in Blocks(stored, blueprint.columns, memory_gb).stream():
                table = predictions(tagger, blueprint, block, choose_device(device))
                if not all(np.isfinite(table[name]).all() for name in table.names):
                    raise JetloomError(f"The model in {model} gives values that are not finite. Look for a 0 / 0.")
                writer.write(Table(table.n_rows, _keys(groups, table.n_rows) | table.scalars, table.nodes))


def _keys(groups: Iterator[Table], n_rows: int) -> dict[str, Array]:
    """Of the next row groups, which a block is made of."""
    taken = [next(groups)]
    while sum(group.n_rows for group in taken) < n_rows:
        taken.append(next(groups))
    return {name: np.concatenate([group[name] for group in taken]) for name in KEYS}


def predictions(tagger: Tagger, blueprint: Blueprint, block: Block, device: torch.device) -> Table:
    """The columns that the network declares, such as `p_b` and `track_p_FromB`."""
    kind, declared = kind_among(blueprint.columns), tagger.network.predictions()
    of_nodes = any(each.per != "jet" for each in declared.values())
    table = Table(len(block), {}, {str(kind): Ragged(block.offsets, {})} if of_nodes else {})
    for output, values in outputs_for(tagger, block, device).items():
        prediction = declared[output]
        name = prediction.name if prediction.per == "jet" else f"{kind}_{prediction.name}"
        names = [name] if values.ndim == 1 else [f"{name}_{part}" for part in prediction.parts or blueprint.classes]
        for column, own in zip(names, np.atleast_2d(values.T), strict=True):
            table = table.with_column(column, own)
    return table


def outputs_for(tagger: Tagger, block: Block, device: torch.device) -> dict[str, Array]:
    """Each declared output for the block's jets or nodes, in its order. The network runs in fp32 on any device."""
    batch_size = int(_BATCH_NODES[device.type] / (1 + block.offsets[-1] / max(len(block), 1))) + 1
    scored = block if len(block) else block.with_an_empty_jet()  # the outputs' shapes are known only from a run
    packer = Packer.suiting(scored.counts, batch_size, tagger.network.pairs, fixed=False)
    found: dict[str, Array] = {}
    tagger.to(device)
    with torch.inference_mode():
        for packed in Loader(Held(scored), packer, device).batches():
            outputs, nodes = tagger(packed.batch), spans(scored.offsets[packed.jets], scored.counts[packed.jets])
            for name, prediction in tagger.network.predictions().items():
                values = _in_order(outputs[name], prediction, packed.batch)
                size, places = (len(scored), packed.jets) if prediction.per == "jet" else (scored.offsets[-1], nodes)
                if name not in found:
                    found[name] = np.empty((size, *values.shape[1:]), values.dtype)
                found[name][places] = values[: len(places)]
    return found if len(block) else {name: values[:0] for name, values in found.items()}


def _in_order(values: Tensor, prediction: Prediction, batch: Batch) -> Array:
    """By the batch's jets, or by their nodes; spare ones come last. Jets' are in float64, so that no tail is lost."""
    if prediction.per == "jet":
        return np.asarray(_activated(values.double(), prediction).cpu())
    slots = batch.jet_of_node.argsort(stable=True).cpu().numpy()
    found: Array = _groups(values, batch) if prediction.per == "pair" else _activated(values, prediction).cpu().numpy()
    return found[slots]


def _activated(values: Tensor, prediction: Prediction) -> Tensor:
    if prediction.activation is None:
        return values
    return values.softmax(dim=1) if prediction.activation == "softmax" else values.sigmoid()


def _groups(logits: Tensor, batch: Batch) -> Array:
    """[S]: the place in its jet of the first node that each is joined to, by pairs whose mean logit is not negative."""
    matrix = pair_matrix(logits[:, None], batch)[:, 0]
    row, i, j = ((matrix + matrix.mT >= 0) & batch.same_jet).tril(-1).nonzero().cpu().numpy().T
    first = union_find(len(batch.nodes), row * batch.width + i, row * batch.width + j)
    jet = batch.jet_of_node.cpu().numpy()
    start = np.maximum.accumulate(np.where(np.diff(jet, prepend=-1) != 0, np.arange(len(jet)), 0))
    places: Array = (first - start).astype(np.int32)
    return places


def probabilities(tagger: Tagger, blocks: Blocks, device: torch.device) -> Array:
    """[jets, classes]"""
    return np.concatenate([outputs_for(tagger, block, device)["jet"] for block in blocks.stream()])
