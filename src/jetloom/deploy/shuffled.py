"""Predictions for jets whose nodes come in a random order: the permutation test."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pydantic import validate_call

from jetloom.deploy.predict import KEYS, predict
from jetloom.graphs.store import Stored, writing
from jetloom.ragged import Ragged
from jetloom.training.saved import load


def predict_shuffled(out: Path, model: Path, files: dict[str, Path], **rest: Any) -> None:
    """As `predict`."""
    columns, rng = [*KEYS, *load(model)[1].columns], np.random.default_rng(0)
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=out) as folder:
        copies = {stem: Path(folder) / f"{stem}.parquet" for stem in files}
        for stem, path in files.items():
            stored = Stored(path, "cache")
            with writing(copies[stem], "cache") as writer:
                writer.metadata = stored.metadata
                for table in stored.chunks([name for name in columns if name in stored.names]):
                    table.nodes.update({kind: shuffled(nodes, rng) for kind, nodes in table.nodes.items()})
                    writer.write(table)
        validate_call(predict)(out=out, model=model, files=copies, **rest)


def shuffled(nodes: Ragged, rng: np.random.Generator) -> Ragged:
    """Each row's nodes in a random order. A `rank` is a place in the row, so it stays where it is."""
    mixed = nodes.descending(rng.random(nodes.n_items))
    return mixed.with_columns(rank=nodes["rank"]) if "rank" in nodes else mixed
