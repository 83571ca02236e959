"""Calibration curves of the predicted efficiencies."""

from collections.abc import Iterator
from typing import Any

from jetloom.report.style import Picture, colour, grid, legend_above, text

TITLE = "Calibration of the efficiencies"


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    data = results["data"]
    figure, panels = grid(len(data["flavours"]), 4, (4.3, 3.9))
    for index, (axes, flavour) in enumerate(zip(panels, data["flavours"], strict=True)):
        for number, (model, curve) in enumerate(data["curves"].items()):
            points = (curve[key][index] for key in ("predicted", "tagged", "error"))
            axes.errorbar(*points, fmt="o", markersize=4, color=colour(number), label=text(model))
        start = min(axes.get_xlim()[0], axes.get_ylim()[0])
        axes.axline((max(start, 0), max(start, 0)), slope=1, color="grey", linewidth=1)
        axes.set(xlabel="Predicted efficiency", ylabel="Share tagged")
        axes.locator_params(nbins=5)
        axes.set_title(f"{text(flavour)} jets", loc="left", fontsize=14)
    legend_above(figure, panels[0])
    yield Picture(
        "curves",
        figure,
        f"At {data['point']:.0%}, in eight equally full groups of the prediction. Points on the line are calibrated; "
        "the wider they spread along it, the more a model tells jets apart. The error, where the true efficiency is "
        "known, is the jets' mean of |predicted / true - 1|.",
    )
