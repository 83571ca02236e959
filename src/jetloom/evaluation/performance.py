"""How well trained models separate the classes, in the sample and in each resampling of it."""

from dataclasses import dataclass

import numpy as np

from jetloom.evaluation.bootstrap import Jets
from jetloom.evaluation.roc import Ranking, areas, efficiencies, first_reaching
from jetloom.ragged import Array

CURVE = np.linspace(0.1, 1, 91)  # the signal efficiencies at which ROC curves are given


@dataclass(frozen=True)
class Performance:
    """Of one model: arrays [replicas, seeds, classes, points], and [seeds, classes, points] for the survivors.

    Survivors are effective numbers of jets, (sum of w)^2 / sum of w^2.
    """

    auc: Array
    cut: Array
    efficiency: Array  # at the working points
    survivors: Array
    curve: Array  # efficiencies along CURVE
    curve_survivors: Array


def measure(
    scores: list[tuple[Array, Array]],
    validation: Jets,
    test: Jets,
    n_classes: int,
    signal: int,
    working_points: Array,
    replicas: int,
) -> Performance:
    """`scores` has each seed's discriminant on the validation and the test jets. Cuts come from the former alone."""
    rankings = [(Ranking(own, validation.label, n_classes), Ranking(new, test.label, n_classes)) for own, new in scores]
    results, survivors = [], []
    for replica in range(replicas + 1):
        setting_weights, weights = validation.resampled(replica), test.resampled(replica)
        for setting, ranking in rankings:
            reached = efficiencies(setting.passing(setting_weights))[signal]
            cuts = np.where(
                np.isnan(reached[-1]), np.nan, setting.thresholds[first_reaching(reached, working_points) - 1]
            )
            passing = ranking.passing(weights)
            efficiency = efficiencies(passing)
            points, along = ranking.place_of(cuts), first_reaching(efficiency[signal], CURVE)
            at_points = np.where(np.isnan(cuts), np.nan, efficiency[:, points])
            results.append((areas(efficiency, signal)[:, None], cuts[None], at_points, efficiency[:, along]))
            if replica == 0:
                effective = np.maximum(passing, 0) ** 2 / np.maximum(ranking.passing(weights**2), 1e-300)
                survivors.append((effective[:, points], effective[:, along]))
    auc, cut, at_points, curve = (
        np.reshape(values, (replicas + 1, len(scores), *values[0].shape)) for values in zip(*results, strict=True)
    )
    at_cuts, on_curve = map(np.array, zip(*survivors, strict=True))
    return Performance(auc, cut, at_points, at_cuts, curve, on_curve)
