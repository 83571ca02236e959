"""Direct tagging and truth tagging, for each pair of flavours."""

from collections.abc import Iterator
from math import ceil
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from jetloom.evaluation.tagging import DIRECT
from jetloom.report.style import Picture, axis_label, colour, legend_above, text

TITLE = "Closure with direct tagging"
_MOST_KINDS = 6


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    data = results["data"]
    kinds, mass = data["kinds"][:_MOST_KINDS], "parent_mass" if data["of_parents"] else "Mass of the pair [GeV]"
    for variable, found in data["histograms"].items():
        rows = ceil(len(kinds) / 3)
        figure = Figure(figsize=(13, 4.1 * rows), layout="constrained")
        cells = figure.add_gridspec(rows, 3)
        for index, kind in enumerate(kinds):
            panels: Any = cells[index].subgridspec(2, 1, height_ratios=[2, 1], hspace=0).subplots(sharex=True)
            _panel(panels[0], panels[1], found, index)
            panels[0].set_title(text(kind), loc="left", fontsize=14)
            panels[1].set_xlabel(r"$\Delta R(j_1, j_2)$" if variable == "dR" else axis_label(mass))
        legend_above(figure, panels[0])
        yield Picture(
            variable,
            figure,
            f"The two hardest jets, both tagged at {data['point']:.0%}, in test events that no network has seen. The "
            "lower panels are direct tagging over each model. The chi-square leaves out bins that expect under five "
            "pairs. The gain is in effective sample size, over direct tagging.",
        )


def _panel(top: Any, bottom: Any, found: dict[str, Any], index: int) -> None:
    edges = np.array(found["edges"])
    seen, error = (np.array(values[index], float) for values in found[DIRECT])
    centres, scale = (edges[1:] + edges[:-1]) / 2, 1.0
    for number, (model, own) in enumerate(found["models"].items()):
        value, spread = (np.array(values[index], float) for values in own["band"])
        scale = scale if number else value.sum() or 1.0
        top.stairs(value / scale, edges, color=colour(number), linewidth=1.6, label=text(model))
        band = {"baseline": (value - spread) / scale, "fill": True, "alpha": 0.25, "linewidth": 0}
        top.stairs((value + spread) / scale, edges, color=colour(number), **band)
        words = rf"$\chi^2$ = {own['chi2'][index]:.1f} / {own['ndf'][index]}" if own["ndf"][index] else ""
        top.text(0.96, 0.9 - 0.11 * number, words, transform=top.transAxes, ha="right", va="top", color=colour(number))
        shown = np.where((value > 0) & (seen > 0), value, np.nan)
        x = centres + 0.15 * np.diff(edges) * (number - (len(found["models"]) - 1) / 2)
        bottom.errorbar(x, seen / shown, error / shown, fmt="o", markersize=3, linewidth=1.2, color=colour(number))
    top.errorbar(centres, seen / scale, error / scale, fmt="o", color="black", markersize=4, label="direct tagging")
    top.set(ylim=(0, 1.45 * top.get_ylim()[1]), ylabel="Share", xlim=edges[[0, -1]])
    top.yaxis.set_major_locator(MaxNLocator(4, prune="lower"))
    bottom.axhline(1, color="grey", linewidth=1)
    reach = np.clip(np.nan_to_num(np.abs(np.subtract(bottom.get_ylim(), 1)).max(), nan=1), 0.2, 1)
    bottom.set(ylim=(1 - reach, 1 + reach), ylabel="Ratio")
    for axes in (top, bottom):
        axes.minorticks_off()
