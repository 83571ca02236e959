"""The study's `claims`."""

import math
import re
from itertools import pairwise, product
from typing import Annotated

from pydantic import AfterValidator, Field

from jetloom.study.base import OneOrMore, Section, Texts
from jetloom.study.evaluations import WorkingPoint


def comparisons(order: str) -> list[tuple[str, str]]:
    """Each (larger, smaller) that an ordering states.

    >>> comparisons("a > b, c"), comparisons("0.9 < a < 1.1")
    ([('a', 'b'), ('a', 'c')], [('a', '0.9'), ('1.1', 'a')])
    """
    groups = [[term.strip() for term in group.split(",")] for group in re.split("[<>]", order)]
    sides = zip(pairwise(groups), re.findall("[<>]", order), strict=True)
    return [pair if sign == ">" else (pair[1], pair[0]) for both, sign in sides for pair in product(*both)]


def number(term: str) -> float | None:
    try:
        return float(term) if math.isfinite(float(term)) else None
    except ValueError:
        return None


def _ordering(order: str) -> str:
    if not (found := comparisons(order)) or not all(a and b for a, b in found):
        raise ValueError("Write an ordering of models or numbers, such as `gn1 > dl1` or `gn1 > dips, dl1 > 100`.")
    return order


class Claim(Section):
    order: Annotated[list[Annotated[str, AfterValidator(_ordering)]], OneOrMore] = Field(
        min_length=1, description="Orderings of the metric's values, such as `a > b, c` or `0.9 < a < 1.1`."
    )
    metric: str = Field(description="As in metrics.csv.")
    evaluation: Texts | None = Field(default=None, description="By default, the first.")
    background: Texts | None = Field(default=None, description="By default, each that the metric is given for.")
    working_point: WorkingPoint | None = Field(default=None, description="By default, each.")
    bin: Texts | None = Field(default=None, description="By default, each.")
    published: str = Field(default="", description="The source's figures, shown beside ours.")
