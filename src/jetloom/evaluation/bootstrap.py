"""Resampling of events. An event's count in a replica follows from its identity, so every comparison is paired."""

import math
import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jetloom.physics.hashing import uniform
from jetloom.ragged import Array

_POISSON = np.cumsum([math.exp(-1) / math.factorial(count) for count in range(12)])
_FIRST_STREAM = 1000  # the split, and the choice of training events, use lower ones


@dataclass(frozen=True)
class Jets:
    label: Array
    weight: Array
    event_id: Array

    @cached_property
    def _events(self) -> tuple[Array, Array]:
        return np.unique(self.event_id, return_inverse=True)

    def resampled(self, replica: int) -> Array:
        """The weights, each event's times a Poisson count of mean 1. Replica 0 is the sample itself."""
        if replica == 0:
            return self.weight
        events, index = self._events
        weights: Array = self.weight * np.searchsorted(_POISSON, uniform(events, _FIRST_STREAM + replica))[index]
        return weights

    def keep(self, wanted: Array) -> "Jets":
        return Jets(self.label[wanted], self.weight[wanted], self.event_id[wanted])

    def effective(self, n_classes: int) -> Array:
        """Each class's (sum of w)^2 / sum of w^2."""
        total, squares = (np.bincount(self.label, self.weight**power, n_classes) for power in (1, 2))
        effective: Array = np.maximum(total, 0) ** 2 / np.maximum(squares, 1e-300)
        return effective


def error_of(replicas: Array) -> Array:
    """The standard deviation over replicas 1 onwards, along the first axis, without those that are NaN."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # too few are left: NaN says so
        error: Array = np.nanstd(replicas[1:], axis=0, ddof=1)
    return error


def ratio(above: Array, below: Array) -> Array:
    """NaN where `below` is not positive."""
    found: Array = above / np.where(below > 0, below, np.nan)
    return found
