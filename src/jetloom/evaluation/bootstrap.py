"""Resampling of events. Every model sees the same resamplings, so their differences are paired."""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from jetloom.ragged import Array


@dataclass(frozen=True)
class Jets:
    label: Array
    weight: Array
    event_id: Array

    @cached_property
    def _events(self) -> tuple[Array, Array]:
        return np.unique(self.event_id, return_inverse=True)

    def resampled(self, replica: int, stream: int) -> Array:
        """The weights, each event's times a Poisson count of mean 1. Replica 0 is the sample itself."""
        if replica == 0:
            return self.weight
        events, index = self._events
        weights: Array = self.weight * np.random.default_rng([replica, stream]).poisson(1, len(events))[index]
        return weights


def error_of(replicas: Array) -> Array:
    """The standard deviation over replicas 1 onwards, along the first axis, without those that are NaN."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # too few are left: NaN says so
        error: Array = np.nanstd(replicas[1:], axis=0, ddof=1)
    return error
