"""Efficiencies at fixed cuts, in the sample and in each resampling of it."""

import numpy as np

from jetloom.evaluation.bootstrap import Jets, ratio
from jetloom.evaluation.context import Context
from jetloom.evaluation.roc import cuts_keeping
from jetloom.ragged import Array


def validation_cuts(context: Context, scores: Array, points: list[float], among: Array | bool = True) -> Array:
    """From the validation split's `scores`, for its signal jets `among` some; NaN if there are none."""
    jets = context.validation.jets
    own = (jets.label == context.signal) & among
    if not jets.weight[own].sum() > 0:
        return np.full(len(points), np.nan)
    return cuts_keeping(scores[own], jets.weight[own], np.array(points))


def efficiencies_in(
    context: Context, passed: list[Array], place: Array, n_bins: int, jets: Jets | None = None
) -> tuple[Array, Array]:
    """The share of the `jets` (by default the test's) that `passed` for each seed, [replicas, seeds, classes, bins],
    and the effective number of them, [classes, bins]. `place` is each jet's bin, or -1."""
    jets, shape = jets or context.test.jets, (len(context.classes), n_bins)
    cell, size = np.where(place >= 0, jets.label.astype(np.int64) * n_bins + place, -1), shape[0] * n_bins
    total = jets.tally(context.replicas, cell, size)
    shares = [ratio(jets.tally(context.replicas, np.where(own, cell, -1), size), total) for own in passed]
    survivors = np.mean([jets.survivors(np.where(own, cell, -1), size) for own in passed], axis=0)
    return np.stack(shares, axis=1).reshape(len(total), len(passed), *shape), survivors.reshape(shape)
