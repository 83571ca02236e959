"""The parts of each mean's squared error."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jetloom.report.style import Picture, colour, grid, legend_above, text

TITLE = "The error of a mean of models"


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    sizes, rows = results["data"]["sizes"], results["metrics"]
    n, left = np.array(list(sizes.values())), np.zeros(len(sizes))
    values = {row["metric"]: np.array([r["value"] for r in rows if r["metric"] == row["metric"]]) for row in rows}
    parts = {
        "Bias$^2$": values["squared_bias"],
        "Variance / N": values["variance"] / n,
        "(1 - 1/N) covariance": (1 - 1 / n) * values["covariance"],
    }
    figure, (axes,) = grid(1, 1, (9, 1 + 0.4 * len(sizes)))
    names = [f"{text(name)}, N = {size}" for name, size in sizes.items()]
    for index, (label, widths) in enumerate(parts.items()):
        axes.barh(names, widths, 0.6, left, color=colour(index), label=label)
        left = left + widths
    axes.invert_yaxis()
    axes.set_yticks([], minor=True)
    axes.set_xlabel("Mean squared error of the probability")
    legend_above(figure, axes)
    yield Picture(
        "parts",
        figure,
        "Bias, variance and covariance are those of the models' errors over the jets of each class, with the classes "
        "weighted equally. Averaging removes only the variance that the models do not share.",
    )
