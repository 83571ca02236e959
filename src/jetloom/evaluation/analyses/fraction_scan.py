"""Each background's rejection as one background's share in the discriminant, such as f_c, runs from 0 to 1."""

import numpy as np
from pydantic import Field

from jetloom.errors import JetloomError
from jetloom.evaluation.analysis import Findings, ForSomeModels, Offer, middle
from jetloom.evaluation.context import Context
from jetloom.evaluation.cuts import efficiencies_in, validation_cuts
from jetloom.evaluation.metrics import band, inverse_of
from jetloom.study.evaluations import WorkingPoint

METRICS = ()
_SHARES = (1e-4, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 0.99)


class Options(ForSomeModels):
    background: str | None = Field(default=None, description="Whose share is scanned. By default, the first.")
    working_point: WorkingPoint | None = Field(default=None, description="By default, 0.7 or the middle one.")

    def check(self, offer: Offer) -> None:
        super().check(offer)
        if len(fractions := offer.settings.fractions) < 2 or (self.background and self.background not in fractions):
            raise JetloomError(
                f"A scan needs two backgrounds, and scans one of them. There are: {', '.join(fractions)}."
            )


def analyse(context: Context, options: Options) -> Findings:
    nominal, point = context.settings.fractions, options.working_point or middle(context.settings.working_points)
    scanned = options.background or next(iter(nominal))
    shares, curves = sorted({*_SHARES, nominal[scanned]}), {}
    for model in options.chosen(context):
        found = []
        for share in shares:
            rest = (1 - share) / (1 - nominal[scanned])
            fractions = {name: share if name == scanned else rest * own for name, own in nominal.items()}
            both = zip(context.validation.scores(model, fractions), context.test.scores(model, fractions), strict=True)
            passed = [test >= validation_cuts(context, setting, [point]) for setting, test in both]
            found.append(efficiencies_in(context, passed, np.zeros(len(passed[0]), np.int64), 1)[0][..., 0])
        rejection, error = band(inverse_of(np.stack(found, axis=-1)))
        curves[model] = {name: {"value": rejection[own], "error": error[own]} for own, name in context.task.backgrounds}
    return Findings(data={"scanned": scanned, "shares": shares, "working_point": point, "curves": curves})
