"""How well each of the jet's features tells the signal from each background alone, and how it follows the mass."""

from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.stats import rankdata

from jetloom.evaluation.analysis import AnalysisOptions, Findings, Offer
from jetloom.evaluation.bootstrap import ratio
from jetloom.evaluation.context import Context
from jetloom.evaluation.metrics import estimate
from jetloom.evaluation.roc import binned_area
from jetloom.ragged import Array
from jetloom.study.base import Formula, OneOrMore

METRICS = ("feature_aoc", "feature_correlation")
_BINS = 25


class Options(AnalysisOptions):
    features: Annotated[list[Formula], OneOrMore] = Field(min_length=1, description="Expressions of the jet.")
    against: Formula = Field(default="mass", description="What their rank correlation is taken with.")

    def check(self, offer: Offer) -> None:
        super().check(offer)
        for text in (*self.features, self.against):
            offer.expression(text)

    def others(self) -> list[str]:
        return self.features


def analyse(context: Context, options: Options) -> Findings:
    """Bins are ordered by their likelihood ratio in the validation split, so a peak counts as a slope does."""
    jets, n_classes, metrics = context.test.jets, len(context.classes), []
    other = rankdata(context.test.values(options.against)) / len(jets.label)
    for feature in options.features:
        setting, values = context.validation.values(feature), context.test.values(feature)
        edges = np.quantile(setting, np.arange(1, _BINS) / _BINS)
        learned, seen = (
            own.tally(replicas, own.label.astype(np.int64) * _BINS + np.searchsorted(edges, x), n_classes * _BINS)
            for own, x, replicas in ((context.validation.jets, setting, range(1)), (jets, values, context.replicas))
        )
        learned, seen = learned.reshape(n_classes, _BINS).clip(0), seen.reshape(-1, n_classes, _BINS)
        correlation = _correlation(context, rankdata(values) / len(values), other)
        for index, name in context.task.backgrounds:
            order = np.argsort(np.arctan2(learned[context.signal], learned[index]), kind="stable")
            area = binned_area(seen[:, context.signal, order], seen[:, index, order])
            about = {"model": feature, "background": name}
            metrics.append(about | {"metric": "feature_aoc"} | estimate(1 - area[:, None]))
            metrics.append(about | {"metric": "feature_correlation"} | estimate(correlation[:, index, None]))
    return Findings(metrics)


def _correlation(context: Context, x: Array, y: Array) -> Array:
    """[replicas, classes]"""
    jets = context.test.jets
    total, *sums = (
        jets.tally(context.replicas, jets.label, len(context.classes), own) for own in (1.0, x, y, x * x, y * y, x * y)
    )
    a, b, aa, bb, ab = (ratio(own, total) for own in sums)
    return ratio(ab - a * b, np.sqrt(np.maximum((aa - a * a) * (bb - b * b), 0)))
