"""Efficiencies and areas of one discriminant, for any weights of its jets."""

import numpy as np

from jetloom.evaluation.bootstrap import ratio
from jetloom.ragged import Array


class Ranking:
    """Jets sorted once by falling score, so that each resampling costs only a weighted count."""

    def __init__(self, scores: Array, labels: Array, n_classes: int) -> None:
        negated, rank = np.unique(-scores, return_inverse=True)
        self.thresholds: Array = -negated
        self._cell, self._shape = labels.astype(np.int64) * len(negated) + rank, (n_classes, len(negated))

    def passing(self, weights: Array) -> Array:
        """[classes, 1 + thresholds]: zero, then the weight at or above each threshold."""
        at = np.bincount(self._cell, weights, minlength=self._shape[0] * self._shape[1]).reshape(self._shape)
        return np.concatenate([np.zeros((len(at), 1)), at.cumsum(axis=1)], axis=1)

    def place_of(self, cuts: Array) -> Array:
        """The columns of `passing` for score >= cut."""
        return np.searchsorted(-self.thresholds, -cuts, side="right")


def efficiencies(passing: Array) -> Array:
    """NaN for a class without weight."""
    total = passing[:, -1:]
    fractions: Array = passing / np.where(total > 0, total, np.nan)
    return fractions


def first_reaching(efficiency: Array, wanted: Array) -> Array:
    """The tightest columns at which `efficiency` reaches each of `wanted`. Negative weights can make it dip."""
    return np.searchsorted(np.maximum.accumulate(efficiency), wanted - 1e-12).clip(1, len(efficiency) - 1)


def areas(efficiency: Array, signal: int) -> Array:
    """The area under the ROC curve against each class; a tie counts half."""
    area: Array = np.diff(efficiency, axis=1) @ (efficiency[signal, 1:] + efficiency[signal, :-1]) / 2
    return area


def cuts_keeping(scores: Array, weights: Array, wanted: Array) -> Array:
    """The tightest cuts, score >= cut, that keep each of the `wanted` shares of the weight."""
    ranking = Ranking(scores, np.zeros(len(scores), np.int64), 1)
    cuts: Array = ranking.thresholds[first_reaching(efficiencies(ranking.passing(weights))[0], wanted) - 1]
    return cuts


def binned_area(signal: Array, background: Array) -> Array:
    """The area under the ROC curve, from histograms along the last axis by rising score; a shared bin counts half."""
    above = (signal * (background.cumsum(axis=-1) - background / 2)).sum(axis=-1)
    return ratio(above, signal.sum(axis=-1) * background.sum(axis=-1))
