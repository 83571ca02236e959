"""1 - AUC against each background, for all the jets and in bins of one variable, with each bin's ROC curves."""

import numpy as np
from pydantic import Field

from jetloom.evaluation.analysis import Edges, Findings, ForSomeModels, Offer, bin_names, bin_of
from jetloom.evaluation.context import Context
from jetloom.evaluation.metrics import ENOUGH_SURVIVORS, band, estimate, inverse_of
from jetloom.evaluation.performance import CURVE
from jetloom.study.base import Formula

METRICS = ("aoc", "binned_aoc")


class Options(ForSomeModels):
    variable: Formula = "pt"
    edges: Edges | None = Field(default=None, description="Without them, only the figures for all the jets are given.")

    def check(self, offer: Offer) -> None:
        super().check(offer)
        offer.expression(self.variable)


def analyse(context: Context, options: Options) -> Findings:
    """The `models` are those whose bins are measured."""
    jets, names = context.test.jets, bin_names(options.variable, options.edges or [])
    place = bin_of(context.test.values(options.variable), options.edges or [])
    regions = {None: np.ones(len(place), bool)} | {name: place == index for index, name in enumerate(names)}
    metrics, curves = [], dict[str, dict[str, dict[str, object]]]()
    for model in context.models:
        scores = list(zip(context.validation.scores(model), context.test.scores(model), strict=True))
        for name, inside in regions.items():
            if (name and model not in options.chosen(context)) or not inside.any():
                continue
            own = jets.keep(inside) if name else jets
            found, enough = (
                context.measure([(a, b[inside]) for a, b in scores], own),
                own.effective(len(context.classes)),
            )
            for index, background in context.task.backgrounds:
                about = {
                    "model": model,
                    "background": background,
                    "metric": "binned_aoc" if name else "aoc",
                    "bin": name,
                }
                few = enough[[index, context.signal]].min() < ENOUGH_SURVIVORS
                metrics.append(about | estimate(1 - found.auc[:, :, index, 0], few))
                if name:
                    curves.setdefault(background, {}).setdefault(name, {})[model] = band(
                        inverse_of(found.curve[:, :, index])
                    )
    return Findings(metrics, {"efficiency": CURVE, "curves": curves})
