"""The significance improvement e_S / sqrt(e_B), and the best working point, against all backgrounds together."""

from typing import Any

import numpy as np

from jetloom.evaluation.analysis import AnalysisOptions, Findings
from jetloom.evaluation.bootstrap import Jets, ratio
from jetloom.evaluation.context import Context
from jetloom.evaluation.metrics import ENOUGH_SURVIVORS, band, estimate
from jetloom.evaluation.roc import Ranking, efficiencies, first_reaching
from jetloom.ragged import Array

METRICS = ("significance_improvement", "best_cut", "best_efficiency", "best_background_efficiency")
Options = AnalysisOptions
CURVE = np.linspace(0.02, 1, 50)


def analyse(context: Context, options: Options) -> Findings:
    """Both cuts are chosen on the validation jets, since a maximum over the test jets would be biased upwards."""
    validation, test = (_binary(each.jets, context.task.signal) for each in (context.validation, context.test))
    weights = [test.resampled(replica) for replica in context.replicas]
    metrics, curves = [], {}
    for model in context.models:
        cuts = np.array([best_cuts(scores, validation) for scores in context.validation.scores(model)])
        runs = [_measure(*each, test, weights) for each in zip(context.test.scores(model), cuts, strict=True)]
        efficiency, survivors = np.stack([run[0] for run in runs], axis=1), np.mean([run[1] for run in runs], axis=0)
        signal, background = efficiency[:, :, 1], efficiency[:, :, 0]  # [replicas, seeds, both cuts and CURVE]
        improvement = ratio(signal, np.sqrt(np.maximum(background, 0)))
        found: list[dict[str, Any]] = [
            estimate(improvement[..., 0], bool(survivors[0] < ENOUGH_SURVIVORS)),
            {"value": float(cuts[:, 1].mean()), "error": np.nan},
            estimate(signal[..., 1]),
            estimate(background[..., 1]),
        ]
        metrics += [{"model": model, "metric": name} | row for name, row in zip(METRICS, found, strict=True)]
        value, error = band(np.where(survivors >= ENOUGH_SURVIVORS, improvement, np.nan)[..., 2:])
        curves[model] = {"improvement": value, "error": error, "background": background[0, :, 2:].mean(axis=0)}
    return Findings(metrics, {"efficiency": CURVE, "curves": curves})


def _binary(jets: Jets, signal: int) -> Jets:
    return Jets((jets.label == signal).astype(np.int64), jets.weight, jets.event_id)


def _survivors(ranking: Ranking, jets: Jets) -> Array:
    """The effective number of background jets at each threshold."""
    return np.nan_to_num(ratio(ranking.passing(jets.weight)[0] ** 2, ranking.passing(jets.weight**2)[0]))


def best_cuts(scores: Array, jets: Jets) -> tuple[float, float]:
    """Of the highest improvement with enough surviving background (label 0), and of the highest e_S - e_B."""
    ranking = Ranking(scores, jets.label, 2)
    background, signal = np.nan_to_num(efficiencies(ranking.passing(jets.weight))[:, 1:])
    improvement = np.nan_to_num(ratio(signal, np.sqrt(np.maximum(background, 0))))
    improvement[:-1] *= _survivors(ranking, jets)[1:-1] >= ENOUGH_SURVIVORS  # no cut at all is always allowed
    return float(ranking.thresholds[improvement.argmax()]), float(ranking.thresholds[(signal - background).argmax()])


def _measure(scores: Array, cuts: Array, jets: Jets, weights: list[Array]) -> tuple[Array, Array]:
    """Efficiencies [replicas, 2, places] and survivors [places], at the `cuts` and then along CURVE."""
    ranking = Ranking(scores, jets.label, 2)
    along = first_reaching(efficiencies(ranking.passing(jets.weight))[1], CURVE)
    places = np.concatenate([ranking.place_of(cuts), along])
    found = [efficiencies(ranking.passing(each))[:, places] for each in weights]
    return np.array(found), _survivors(ranking, jets)[places]
