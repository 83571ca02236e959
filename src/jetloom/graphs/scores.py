"""Models' predictions as further columns of a table's rows."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jetloom.errors import JetloomError
from jetloom.graphs.store import Stored, writing
from jetloom.physics import hashing
from jetloom.ragged import Array, Columns
from jetloom.table import Table

SUBJETS = 3


@dataclass(frozen=True)
class Feed:
    """A folder of `predictions`. If they are of subjets, `subjets` has the files of the subjets' own table."""

    predictions: Path
    classes: list[str]
    subjets: dict[str, Path] | None = None

    def columns(self, model: str) -> list[str]:
        return score_columns(model, self.classes, bool(self.subjets))


def score_columns(model: str, classes: list[str], of_subjets: bool) -> list[str]:
    places = [f"_{place + 1}" for place in range(SUBJETS)] if of_subjets else [""]
    return [f"logp_{name}_{model}{place}" for place in places for name in classes]


def log_probabilities(predicted: Table, classes: list[str]) -> Array:
    """[classes, jets]"""
    values: Array = np.log(np.maximum([predicted[f"p_{name}"] for name in classes], 1e-30)).astype(np.float32)
    return values


def join(out: Path, files: dict[str, Path], feeds: dict[str, Feed]) -> None:
    """For each of a table's `files`, write one of that name in `out`, with the feeds' columns for the same rows."""
    for stem, path in files.items():
        jets, columns = Stored(path, "cache").read(["file_id", "entry", "jet_index"]), Columns()
        for model, feed in feeds.items():
            predicted = Stored(feed.predictions / f"{stem}.parquet", "predictions")
            values = log_probabilities(predicted.read([f"p_{name}" for name in feed.classes]), feed.classes)
            if feed.subjets:
                values = of_leading_subjets(jets, _subjets(Stored(feed.subjets[stem], "cache")), values)
            columns |= dict(zip(feed.columns(model), values, strict=True))
        with writing(out / f"{stem}.parquet", "predictions") as writer:
            writer.write(Table(jets.n_rows, columns))


def _subjets(stored: Stored) -> Table:
    for name, sample in stored.metadata["samples"].items():
        if lost := sample["cutflow"]["steps"]["jet"].get("in no class"):
            raise JetloomError(
                f"{lost} subjets of sample {name!r} are in no class, so truth would decide which ones a model sees. "
                "Make the classes of their table cover them all."
            )
    return stored.read(["file_id", "entry", "parent_index", "pt"])


def of_leading_subjets(jets: Table, subjets: Table, values: Array) -> Array:
    """[SUBJETS * classes, jets] from `values` [classes, subjets], by falling pT; zero where a jet has fewer."""
    parents = hashing.mix(subjets["file_id"], subjets["entry"], subjets["parent_index"])
    order, keys = np.lexsort([-subjets["pt"], parents]), hashing.mix(jets["file_id"], jets["entry"], jets["jet_index"])
    first, end = (np.searchsorted(parents[order], keys, side) for side in ("left", "right"))
    padded = np.pad(values[:, order], [(0, 0), (0, 1)])
    return np.concatenate([padded[:, np.where(first + place < end, first + place, -1)] for place in range(SUBJETS)])
