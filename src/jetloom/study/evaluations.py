"""The study's `evaluations`."""

from typing import Annotated

from pydantic import AfterValidator, Field, PositiveFloat

from jetloom.study.base import Formula, OneOrMore, Section, Texts


def _fraction(efficiency: float) -> float:
    if not 0 < efficiency < 1:
        raise ValueError("A working point is a signal efficiency between 0 and 1: write 0.7 for 70%.")
    return efficiency


class Evaluation(Section):
    samples: Texts | None = Field(default=None, description="By default, all of them.")
    select: Formula | None = Field(default=None, description="A further cut on the jets.")
    signal: str | None = Field(default=None, description="By default, the first class.")
    fractions: dict[str, PositiveFloat] = Field(
        default={}, description="Backgrounds' shares in the discriminant. Those not given share the rest equally."
    )
    working_points: Annotated[list[Annotated[float, AfterValidator(_fraction)]], OneOrMore] = Field(
        default=[0.6, 0.7, 0.77, 0.85], min_length=1, description="Signal efficiencies."
    )
    baseline: str | None = Field(default=None, description="The model that ratios are taken to. By default, the first.")
    bootstrap: int = Field(default=200, ge=20, le=10_000, description="The number of resamplings.")
