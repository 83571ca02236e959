"""Which of a table's jets a model is trained on, under which labels and weights."""

from dataclasses import dataclass

import numpy as np

from jetloom.errors import JetloomError
from jetloom.graphs.store import Stored
from jetloom.physics.hashing import uniform
from jetloom.ragged import Array
from jetloom.table import Table

_FRACTION_STREAM = 7  # the split has stream 0
_MOST_VALUES, _JETS_PER_BIN, _MOST_BINS = 1_000_000, 40, 100


@dataclass(frozen=True)
class Choice:
    """`classes` has the table's classes behind each of the model's. `flat_in` is a column to flatten each class in."""

    classes: list[list[str]] | None = None
    samples: list[str] | None = None
    fraction: float = 1.0
    flat_in: str | None = None


class Chooser:
    """A choice, with the weights that it takes from the `train` split. `weights` is as in a study's `training`."""

    def __init__(self, choice: Choice, train: Stored, weights: str) -> None:
        classes, samples = train.metadata["classes"], list(train.metadata["samples"])
        self._choice, self._weights = choice, weights
        self.columns = ["label", "train_weight", "sample", "event_id", *filter(None, [choice.flat_in])]
        self._label = np.full(len(classes), -1, np.int16)
        groups = choice.classes or [[name] for name in classes]
        for number, group in enumerate(groups):
            self._label[[classes.index(name) for name in group]] = number
        self._of_sample = np.isin(samples, choice.samples or samples)
        self._factors, self._flattening = np.ones(len(groups)), list[tuple[Array, Array]]()

        counts = np.zeros(len(groups), np.int64)
        stride, seen = train.n_rows // _MOST_VALUES + 1, []
        for chunk in train.chunks(self.columns):
            table = self(chunk, "train")
            counts += np.bincount(table["label"], minlength=len(groups))
            if choice.flat_in:
                seen.append(np.stack([table[name][::stride] for name in (choice.flat_in, "label", "train_weight")]))
        if choice.classes and not counts.all():
            raise JetloomError(
                f"The model has no {' or '.join(groups[counts.argmin()])} jet to train on. Raise its `fraction`, or "
                "change its `samples` or `classes`."
            )
        if weights == "classes":
            self._factors = counts.mean() / np.maximum(counts, 1)
        if seen:
            self._flattening = _flattening(np.concatenate(seen, axis=1), len(groups))

    def __call__(self, table: Table, split: str) -> Table:
        wanted = (self._label[table["label"]] >= 0) & self._of_sample[table["sample"]]
        if split == "train" and self._choice.fraction < 1:
            wanted &= uniform(table["event_id"], _FRACTION_STREAM) < self._choice.fraction
        table = table.keep(wanted)
        label = self._label[table["label"]]
        weight = self._factors[label] * (table["train_weight"] if self._weights == "spectra" else 1)
        for number, (edges, factors) in enumerate(self._flattening):
            own = label == number
            weight[own] *= factors[np.searchsorted(edges, table[str(self._choice.flat_in)][own])]
        return table.with_column("label", label).with_column("train_weight", weight)


def _flattening(seen: Array, n_classes: int) -> list[tuple[Array, Array]]:
    """Each class's inner bin edges, and the factor in each bin that makes it flat and keeps its total.

    Bins hold equal numbers of the class's own jets, so that no weight rests on a few. The range is all classes'.
    """
    values, label, weight = seen[:, seen[2] > 0]
    low, high = np.quantile(values, [0.005, 0.995])
    found = []
    for own in (label == number for number in range(n_classes)):
        count = int(np.clip(own.sum() // _JETS_PER_BIN, 1, _MOST_BINS))
        edges = np.unique(np.quantile(values[own], np.arange(1, count) / count)) if own.any() else np.zeros(0)
        edges = edges[(edges > low) & (edges < high)]
        totals = np.bincount(np.searchsorted(edges, values[own]), weight[own], len(edges) + 1)
        widths = np.diff([low, *edges, high]) / (high - low) if high > low else np.ones(1)
        found.append((edges, widths * totals.sum() / np.where(totals > 0, totals, np.inf)))
    return found
