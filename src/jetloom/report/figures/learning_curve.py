"""AUC and uncertainties against the number of training jets."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jetloom.report.figures.uncertainty import LABELS
from jetloom.report.style import Picture, grid, legend_above, line, text

TITLE = "Training-set size"


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    curves = results["data"]["curves"]
    labels = {"auc": "AUC"} | LABELS
    shown = [name for name in labels if any(name in points[0] for points in curves.values())]
    if not shown:
        return
    figure, panels = grid(len(shown), 2, (5.6, 3.6))
    for axes, name in zip(panels, shown, strict=True):
        for model, points in curves.items():
            if name in points[0]:
                jets, value, error = np.array([[point["jets"], *point[name]] for point in points], float).T
                style = line(results["settings"]["models"].index(model))
                axes.errorbar(jets, value, error, marker="o", markersize=4, label=text(model), **style)
        axes.set(xscale="log", xlabel="Training jets", ylabel=labels[name])
    legend_above(figure, panels[0])
    yield Picture(
        "curves",
        figure,
        "Each point is a model of its own. Errors are the test events' alone, and so leave out the luck of a training.",
    )
