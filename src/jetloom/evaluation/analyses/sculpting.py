"""How a cut on the score changes each background's mass: its shape, and the Jensen-Shannon divergence."""

from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import rel_entr

from jetloom.evaluation.analysis import Findings, ForSomeModels, Offer
from jetloom.evaluation.bootstrap import ratio
from jetloom.evaluation.context import Context
from jetloom.evaluation.cuts import validation_cuts
from jetloom.evaluation.metrics import ENOUGH_SURVIVORS, band, estimate, inverse_of
from jetloom.ragged import Array
from jetloom.study.base import Formula, OneOrMore, Texts
from jetloom.study.evaluations import WorkingPoint

METRICS = ("jsd", "jsd_floor", "jsd_excess")
DECISIVE_FLOOR = 0.003
_RANDOM_CUTS = 40


class Options(ForSomeModels):
    variable: Formula = "mass"
    efficiencies: Annotated[list[WorkingPoint], OneOrMore] = Field(
        default=[0.5, 0.7, 0.9],
        min_length=1,
        max_length=6,
        description="The signal's. The first is the one plotted against rejection.",
    )
    bins: int = Field(default=15, ge=2, le=200, description="Even ones, over the central 98% of the backgrounds.")
    series: dict[str, Texts] = Field(default={}, description="Models to join by a line, as a trade-off curve.")

    def check(self, offer: Offer) -> None:
        super().check(offer)
        offer.expression(self.variable)
        offer.models(model for models in self.series.values() for model in models)


def jensen_shannon(one: Array, other: Array) -> Array:
    """In bits, between histograms along the last axis. A bin that negative weights leave below zero is empty."""
    p, q = (ratio(own.clip(0), own.clip(0).sum(axis=-1, keepdims=True)) for own in (one, other))
    divergence: Array = (rel_entr(p, (p + q) / 2) + rel_entr(q, (p + q) / 2)).sum(axis=-1) / (2 * np.log(2))
    return divergence


def analyse(context: Context, options: Options) -> Findings:
    """The `models` are those whose shapes are drawn."""
    jets, values, n_classes = context.test.jets, context.test.values(options.variable), len(context.classes)
    span = np.quantile(values[jets.label != context.task.signal], [0.01, 0.99])
    edges = np.histogram_bin_edges(values, options.bins, tuple(span))
    cell = jets.label.astype(np.int64) * options.bins + np.searchsorted(edges[1:-1], values)

    def histograms(passed: Array, replicas: range = context.replicas) -> Array:
        """[replicas, classes, bins]"""
        return jets.tally(replicas, np.where(passed, cell, -1), n_classes * options.bins).reshape(
            -1, n_classes, options.bins
        )

    def floor_of(passed: Array) -> Array:
        """[random cuts, classes]: the divergence for cuts that pass as many jets of each class, at random."""
        share = np.bincount(jets.label, passed, n_classes) / np.maximum(np.bincount(jets.label, minlength=n_classes), 1)
        draws = (np.random.default_rng(number).random(len(cell)) < share[jets.label] for number in range(_RANDOM_CUTS))
        kept = np.array([np.bincount(cell[own], jets.weight[own], total[0].size) for own in draws]).reshape(
            -1, *total[0].shape
        )
        return jensen_shannon(kept, total[0] - kept)

    total, metrics, shapes, points = histograms(np.ones(len(cell), bool)), [], {}, {}
    for model in context.models:
        both = zip(context.validation.scores(model), context.test.scores(model), strict=True)
        passes = [test[:, None] >= validation_cuts(context, own, options.efficiencies) for own, test in both]
        for place, point in enumerate(options.efficiencies):
            passing = np.stack([histograms(own[:, place]) for own in passes], axis=1)
            divergence, floors = jensen_shannon(passing, total[:, None] - passing), floor_of(passes[0][:, place])
            survivors = jets.survivors(np.where(passes[0][:, place], jets.label, -1), n_classes)
            for index, name in context.task.backgrounds:
                own, random = divergence[..., index], floors[:, index][np.isfinite(floors[:, index])]
                floor, spread = (float(random.mean()), float(random.std())) if len(random) else (np.nan, np.nan)
                rows = {
                    "jsd": estimate(own, not floor <= DECISIVE_FLOOR),
                    "jsd_floor": {"value": floor, "error": spread},
                    "jsd_excess": estimate(own - floor, survivors[index] < ENOUGH_SURVIVORS),
                }
                about = {"model": model, "background": name, "working_point": point}
                metrics += [about | {"metric": metric} | row for metric, row in rows.items()]
                kept = passing[:, :, index]
                if model in options.chosen(context):
                    shapes[f"{model}/{name}/{place}"] = band(ratio(kept, kept.sum(axis=2, keepdims=True)))
                if not place:
                    rejection = band(inverse_of(ratio(kept.sum(axis=2), total[:, None, index].sum(axis=2))))
                    points[f"{model}/{name}"] = [*map(float, (*rejection, *band(own))), floor]
    before = dict(zip(context.classes, ratio(total[0], total[0].sum(axis=1, keepdims=True)), strict=True))
    data = {"edges": edges, "before": before, "shapes": shapes, "points": points, "drawn": options.chosen(context)}
    return Findings(metrics, data | {"backgrounds": [name for _, name in context.task.backgrounds]})
