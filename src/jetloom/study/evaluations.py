"""The study's `evaluations`."""

from typing import Annotated

from pydantic import AfterValidator, Field, PositiveFloat

from jetloom.study.base import Choices, Formula, OneOrMore, Section, Texts


def _fraction(efficiency: float) -> float:
    if not 0 < efficiency < 1:
        raise ValueError("A working point is a signal efficiency between 0 and 1: write 0.7 for 70%.")
    return efficiency


WorkingPoint = Annotated[float, AfterValidator(_fraction)]


class Evaluation(Section):
    table: str | None = Field(default=None, description="By default, that of its first model, or `jets`.")
    models: Texts | None = Field(default=None, description="By default, all of the table's that score the signal.")
    samples: Texts | None = Field(default=None, description="By default, all of them.")
    select: Formula | None = Field(default=None, description="A further cut on the jets.")
    signal: str | None = Field(default=None, description="By default, the first class.")
    fractions: dict[str, PositiveFloat] = Field(
        default={}, description="Backgrounds' shares in the discriminant. Those not given share the rest equally."
    )
    working_points: Annotated[list[WorkingPoint], OneOrMore] = Field(
        default=[0.6, 0.7, 0.77, 0.85], min_length=1, description="Signal efficiencies."
    )
    baseline: str | None = Field(default=None, description="The model that ratios are taken to. By default, the first.")
    match: Annotated[list[Formula], OneOrMore] = Field(
        default=[], max_length=3, description="Reweight each background to the signal's spectrum in these."
    )
    analyses: Choices = Field(default={}, description="Further metrics and figures, with their options.")
    bootstrap: int = Field(default=200, ge=20, le=10_000, description="The number of resamplings.")
