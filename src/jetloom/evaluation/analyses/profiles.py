"""Efficiency and rejection in bins of the jet's variables: at one fixed cut, and at the same efficiency in each bin."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import Field

from jetloom.evaluation.analysis import Edges, Findings, ForSomeModels, Offer, bin_names, bin_of, middle
from jetloom.evaluation.context import Context
from jetloom.evaluation.cuts import efficiencies_in, validation_cuts
from jetloom.evaluation.metrics import ENOUGH_SURVIVORS, estimate, inverse_of
from jetloom.ragged import Array
from jetloom.study.base import Formula
from jetloom.study.evaluations import WorkingPoint

METRICS = ("fixed_cut_efficiency", "fixed_cut_rejection", "flat_efficiency", "flat_rejection")


class Options(ForSomeModels):
    bins: dict[Formula, Edges] = Field(
        default={}, description="Each variable's edges. By default, five bins of pt and abs(eta)."
    )
    working_point: WorkingPoint | None = Field(default=None, description="By default, 0.7 or the middle one.")

    def check(self, offer: Offer) -> None:
        super().check(offer)
        for text in self.bins:
            offer.expression(text)


def analyse(context: Context, options: Options) -> Findings:
    point, metrics = options.working_point or middle(context.settings.working_points), []
    bins = options.bins or {text: _even(context.test.values(text)) for text in ("pt", "abs(eta)")}
    for text, edges in bins.items():
        setting, place = (bin_of(split.values(text), edges) for split in (context.validation, context.test))
        names = bin_names(text, edges)
        for model in options.chosen(context):
            fixed, flat = [], []
            for own, test in zip(context.validation.scores(model), context.test.scores(model), strict=True):
                cuts = [validation_cuts(context, own, [point], setting == index)[0] for index in range(len(names))]
                fixed.append(test >= validation_cuts(context, own, [point]))
                flat.append(test >= np.array(cuts)[place])
            for kind, passed in (("fixed_cut", fixed), ("flat", flat)):
                rows = _rows(context, kind, names, *efficiencies_in(context, passed, place, len(names)))
                metrics += [{"model": model, "working_point": point} | row for row in rows]
    return Findings(
        metrics, {"bins": bins, "names": {text: bin_names(text, bins[text]) for text in bins}, "point": point}
    )


def _even(values: Array) -> list[float]:
    """Edges of five equally full bins, to three digits."""
    edges = sorted({float(f"{edge:.3g}") for edge in np.quantile(values, np.linspace(0.001, 0.999, 6))})
    return edges if len(edges) > 1 else [edges[0] - 1, edges[0] + 1]


def _rows(context: Context, kind: str, names: list[str], shares: Array, survivors: Array) -> Iterator[dict[str, Any]]:
    for place, name in enumerate(names):
        yield {"metric": f"{kind}_efficiency", "bin": name} | estimate(shares[:, :, context.signal, place])
        for index, background in context.task.backgrounds:
            row = estimate(inverse_of(shares[:, :, index, place]), survivors[index, place] < ENOUGH_SURVIVORS)
            yield {"metric": f"{kind}_rejection", "bin": name, "background": background} | row
