"""Resampling of events. An event's count in a replica follows from its identity, so every comparison is paired."""

import math
import warnings
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from jetloom.physics.hashing import uniform
from jetloom.ragged import Array

_POISSON = np.cumsum([math.exp(-1) / math.factorial(count) for count in range(12)])
_MOST_KEPT = 100_000_000  # counts, to spare hashing them again
_AT_ONCE = 16  # replicas in one product
_FIRST_STREAM = 1000  # the split, and the choice of training events, use lower ones


@dataclass(frozen=True)
class Jets:
    label: Array
    weight: Array
    event_id: Array
    _known: dict[int, Array] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def _events(self) -> tuple[Array, Array]:
        return np.unique(self.event_id, return_inverse=True)

    def resampled(self, replica: int) -> Array:
        """The weights, each event's times a Poisson count of mean 1. Replica 0 is the sample itself."""
        weights: Array = self.weight * self._counts(replica)[self._events[1]]
        return weights

    def _counts(self, replica: int) -> Array:
        if replica in self._known:
            return self._known[replica]
        events = self._events[0]
        counts = (
            np.searchsorted(_POISSON, uniform(events, _FIRST_STREAM + replica)) if replica else np.ones(len(events))
        )
        if len(self._known) * len(events) < _MOST_KEPT:
            self._known[replica] = counts.astype(np.uint8)
        return counts

    def tally(
        self, replicas: range, cell: Array, size: int, values: Array | float = 1.0, of: Array | None = None
    ) -> Array:
        """[replicas, size]: the sum in each cell of `values` times the weights. A negative cell is none.

        There is a cell for each jet or, given the jet that each is `of`, for any items.
        """
        jet, counted = slice(None) if of is None else of, cell >= 0
        events, index = self._events
        entries = (self.weight[jet] * values)[counted], (cell[counted], index[jet][counted])
        by_event = sparse.csr_array(entries, shape=(size, len(events)))
        blocks = (replicas[start : start + _AT_ONCE] for start in range(0, len(replicas), _AT_ONCE))
        return np.concatenate([(by_event @ np.stack([*map(self._counts, own)], axis=1)).T for own in blocks])

    def survivors(self, cell: Array, size: int) -> Array:
        """Each cell's effective number of jets, (sum of w)^2 / sum of w^2."""
        total, squares = (np.bincount(cell + 1, self.weight**power, size + 1)[1:] for power in (1, 2))
        effective: Array = np.maximum(total, 0) ** 2 / np.maximum(squares, 1e-300)
        return effective

    def effective(self, n_classes: int) -> Array:
        return self.survivors(self.label, n_classes)

    def keep(self, wanted: Array) -> "Jets":
        return Jets(self.label[wanted], self.weight[wanted], self.event_id[wanted])


def error_of(replicas: Array) -> Array:
    """The standard deviation over replicas 1 onwards, along the first axis, without those that are NaN."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # too few are left: NaN says so
        error: Array = np.nanstd(replicas[1:], axis=0, ddof=1)
    return error


def ratio(above: Array, below: Array) -> Array:
    """NaN where `below` is not positive."""
    found: Array = above / np.where(below > 0, below, np.nan)
    return found
