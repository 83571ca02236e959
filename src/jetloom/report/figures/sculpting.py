"""The backgrounds' mass after cuts, and rejection against the freedom from sculpting."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jetloom.report.style import Picture, axis_label, colour, grid, legend_above, log_ticks, text

TITLE = "Mass sculpting"
_MOST_SHAPES, _MARKERS = 8, "os^D"


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    for background in results["data"]["backgrounds"][:3]:
        yield _shapes(results, background)
    yield _trade_off(results)


def _shapes(results: dict[str, Any], background: str) -> Picture:
    data, options, signal = results["data"], results["options"], results["settings"]["signal"]
    edges, models = np.array(data["edges"]), data["drawn"][:_MOST_SHAPES]
    figure, panels = grid(len(models), 4, (3.5, 2.8))
    for axes, model in zip(panels, models, strict=True):
        axes.stairs(data["before"][background], edges, color="0.85", fill=True, label=f"All {text(background)}")
        axes.stairs(data["before"][signal], edges, color="black", linestyle=":", linewidth=1, label=text(signal))
        for place, point in enumerate(options["efficiencies"]):
            value, error = np.nan_to_num(np.array(data["shapes"][f"{model}/{background}/{place}"], float))
            axes.stairs(value, edges, color=colour(place), linewidth=1.5, label=f"Cut for {point:.0%}")
            axes.stairs(value + error, edges, baseline=value - error, color=colour(place), fill=True, alpha=0.2, lw=0)
        axes.set(xlim=edges[[0, -1]], ylim=(0, None))
        axes.set_title(text(model), loc="left", fontsize=13)
        axes.minorticks_off()
    figure.supxlabel(axis_label(options["variable"]))
    figure.supylabel("Share of jets")
    legend_above(figure, panels[0])
    return Picture(
        f"shapes_{background}", figure, f"The {background} jets that pass cuts of these signal efficiencies."
    )


def _trade_off(results: dict[str, Any]) -> Picture:
    data, options, models = results["data"], results["options"], results["settings"]["models"]
    backgrounds = data["backgrounds"][:2]
    figure, panels = grid(len(backgrounds), 2, (6.6, 5.2))
    for axes, background in zip(panels, backgrounds, strict=True):
        points = {model: np.array(data["points"][f"{model}/{background}"], float) for model in models}
        points = {model: np.where(own[2] > 0, own, np.nan) for model, own in points.items()}
        for names in options["series"].values():
            axes.plot(*np.array([(points[name][0], 1 / points[name][2]) for name in names]).T, color="black", lw=1)
        for index, (model, (x, x_error, jsd, error, floor)) in enumerate(points.items()):
            across, up = (
                [[value * spread / (1 + spread)], [value * spread]]
                for value, spread in ((x, x_error / x), (1 / jsd, error / jsd))
            )
            style = {"fmt": _MARKERS[index // 10 % 4], "color": colour(index), "linewidth": 0.8, "markersize": 6}
            axes.errorbar(x, 1 / jsd, up, across, label=text(model), **style)
            axes.plot(x, 1 / floor if floor > 0 else np.nan, "_", color="0.5", markersize=9)
        axes.set(xlabel=f"{text(background)} rejection", ylabel="1 / JSD")
        if any(np.isfinite(own[:3]).all() for own in points.values()):
            axes.set(xscale="log", yscale="log")
            log_ticks(axes.xaxis)
            log_ticks(axes.yaxis)
    legend_above(figure, panels[0])
    joined = "".join(f" The line joins {', '.join(names)}: {title}." for title, names in options["series"].items())
    return Picture(
        "trade_off",
        figure,
        f"At {options['efficiencies'][0]:.0%} signal efficiency; up and to the right is better. The JSD, in bits, is "
        "between the jets that pass and those that fail. The grey dash over each point is its statistical floor, from "
        f"random cuts of the same size; a JSD is undecided while that is above 0.003.{joined}",
    )
