"""What the analyses of a table of tagged events share."""

import numpy as np
from pydantic import Field

from jetloom.errors import JetloomError
from jetloom.evaluation.analysis import AnalysisOptions, Offer
from jetloom.evaluation.context import Context
from jetloom.ragged import Array
from jetloom.study.evaluations import WorkingPoint
from jetloom.table import Table

DIRECT = "direct"


class TaggingOptions(AnalysisOptions):
    working_point: WorkingPoint | None = Field(default=None, description="By default, 0.77 or the loosest.")

    def check(self, offer: Offer) -> None:
        if offer.of_jets:
            raise JetloomError("This analysis needs one of `tagged_events`. Name it as the evaluation's `table`.")
        if (point := self.working_point) and not any(
            name.startswith(f"{100 * point:g}_") for name in offer.class_names
        ):
            raise JetloomError(f"The table has no working point {point}. Add it to the table's `working_points`.")

    def point(self, context: Context) -> float:
        points = context.test.stored.metadata["working_points"]
        return self.working_point or float(0.77 if 0.77 in points else points[0])


def first_bin(context: Context, point: float) -> int:
    """The loosest bin that passes a working point."""
    return 1 + int(context.test.stored.metadata["working_points"].index(point))


def bin_columns(context: Context) -> list[str]:
    return [f"node_p_{name}" for name in context.classes]


def efficiency_of(predicted: Table, context: Context, point: float) -> Array:
    """Each jet's: the sum of the bin's probability and of all tighter ones."""
    tighter = bin_columns(context)[first_bin(context, point) :]
    return np.minimum(np.sum([predicted[name] for name in tighter], axis=0, dtype=np.float64), 1)


def efficiencies(context: Context, point: float) -> dict[str, list[Array]]:
    """Of the test events' jets, for each seed of each model."""
    tables = {model: context.test.predictions(model, bin_columns(context)) for model in context.models}
    return {model: [efficiency_of(table, context, point) for table in seeds] for model, seeds in tables.items()}
