"""The study's `tagged_events`: tables for truth tagging."""

from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field, PositiveFloat, model_validator

from jetloom.study.base import Formula, OneOrMore, Section, Texts
from jetloom.study.evaluations import WorkingPoint
from jetloom.study.tables import MAIN_TABLE


class TaggedEvents(Section):
    table: str = Field(default=MAIN_TABLE, description="The table of jets. Its classes are the flavours.")
    samples: Texts | None = Field(default=None, description="By default, all of the table's.")
    tagger: str | None = Field(default=None, description="A model of that table.")
    score: Formula | None = Field(default=None, description="Or else a stored score, high for the signal.")
    signal: str | None = Field(default=None, description="By default, the first class.")
    fractions: dict[str, PositiveFloat] = Field(
        default={}, description="Of the tagger's discriminant, as in an evaluation."
    )
    working_points: Annotated[list[WorkingPoint], OneOrMore] = Field(
        default=[0.85, 0.77, 0.7, 0.6], min_length=1, max_length=20, description="The edges of the bins."
    )
    cuts: Annotated[list[float], OneOrMore] = Field(
        default=[], description="One for each working point. By default they are set on the validation split."
    )

    @model_validator(mode="after")
    def _has_bins(self) -> Self:
        if (self.tagger is None) == (self.score is None):
            raise ValueError("Name either a `tagger` or a `score`, and not both.")
        if len(set(self.working_points)) < len(self.working_points):
            raise ValueError("A working point is given twice. Remove one.")
        if self.cuts and len(self.cuts) != len(self.working_points):
            raise ValueError("`cuts` needs one value for each of `working_points`.")
        cuts = [cut for _, cut in sorted(zip(self.working_points, self.cuts, strict=False))]
        if cuts != sorted(cuts, reverse=True):
            raise ValueError("A lower efficiency needs a higher cut. Give `cuts` in the order of `working_points`.")
        return self

    @property
    def bins(self) -> list[str]:
        """From the untagged to the tightest.

        >>> TaggedEvents(score="s", working_points=[0.6, 0.77]).bins
        ['100_77', '77_60', '60_0']
        """
        edges = [f"{100 * point:g}" for point in (1, *sorted(self.working_points, reverse=True), 0)]
        return [f"{loose}_{tight}" for loose, tight in pairwise(edges)]
