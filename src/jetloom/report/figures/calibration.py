"""Calibration curves."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jetloom.report.style import Picture, grid, legend_above, line, text

TITLE = "Calibration and accuracy"


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    signal = text(results["settings"]["signal"])
    figure, (whole, difference) = grid(2, 2, (5.6, 4.3))
    for model, curve in results["data"]["curves"].items():
        x, y, error = (np.array(curve[key], float) for key in ("predicted", "observed", "error"))
        style = line(results["settings"]["models"].index(model)) | {"marker": "o", "markersize": 3, "linewidth": 1}
        whole.plot(x, y, label=text(model), **style)
        difference.errorbar(x, y - x, error, **style)
    whole.axline((0, 0), (1, 1), color="grey", linewidth=1)
    difference.axhline(0, color="grey", linewidth=1)
    for axes, label in ((whole, f"Share of {signal} jets"), (difference, "Share minus probability")):
        axes.set(xlim=(0, 1), xlabel=f"Predicted probability of {signal}", ylabel=label)
    legend_above(figure, whole)
    yield Picture(
        "curves",
        figure,
        "The classes are weighted equally. The expected calibration error is the mean distance from the diagonal over "
        "the jets; chance alone keeps it above zero, by about the error of a bin.",
    )
