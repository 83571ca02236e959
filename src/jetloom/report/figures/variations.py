"""Systematic variations as ratios to nominal."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jetloom.evaluation.analysis import middle
from jetloom.report.style import Picture, colour, grid, legend_above, text

TITLE = "Systematic variations"


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    settings, names = results["settings"], results["data"]["variations"]
    if not names:
        return
    point = middle(settings["working_points"])
    rows = [row for row in results["metrics"] if row["working_point"] == point]
    backgrounds = list(dict.fromkeys(row.get("background") for row in rows))[:6]
    figure, panels = grid(len(backgrounds), 4, (4.3, 1.4 + len(names) * max(0.7, 0.13 * len(settings["models"]))))
    for axes, background in zip(panels, backgrounds, strict=True):
        for index, model in enumerate(settings["models"]):
            own = [row for row in rows if (row["model"], row.get("background")) == (model, background)]
            y = np.arange(len(own)) + 0.8 * ((index + 0.5) / len(settings["models"]) - 0.5)
            values, errors = ([row[key] for row in own] for key in ("value", "error"))
            axes.errorbar(values, y, xerr=errors, fmt="o", markersize=4, color=colour(index), label=text(model))
        axes.axvline(1, color="grey", linewidth=1)
        axes.set_yticks(range(len(names)), [text(name) * (axes is panels[0]) for name in names])
        axes.set_yticks([], minor=True)
        axes.set_ylim(len(names) - 0.5, -0.5)
        quantity = f"{text(background)} rejection" if background else f"{text(settings['signal'])} efficiency"
        axes.set_xlabel(f"{quantity} / nominal")
    legend_above(figure, panels[0])
    yield Picture(
        "ratios",
        figure,
        f"The frozen models at the nominal cuts for {point:.0%} efficiency. Where a variation has the nominal events, "
        "the errors are those of the paired difference.",
    )
