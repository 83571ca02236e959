"""ROC curves with their ratios to the baseline."""

from math import ceil
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from jetloom.evaluation.metrics import ENOUGH_SURVIVORS
from jetloom.report.style import discriminant_label, legend_above, line, log_ticks, text

_MOST_BACKGROUNDS = 12


def roc_figure(results: dict[str, Any]) -> Figure:
    """A panel for each background. A curve is dotted where too few background jets survive for a comparison."""
    settings, curves = results["settings"], results["curves"]
    backgrounds = list(curves[settings["baseline"]])[:_MOST_BACKGROUNDS]
    columns = len(backgrounds) if len(backgrounds) <= 3 else 2
    rows, side = ceil(len(backgrounds) / columns), 6.6 if columns < 3 else 5.2
    figure = Figure(figsize=(side * columns, 6.4 * rows), layout="constrained")
    cells, lowest = figure.add_gridspec(rows, columns), max(min(settings["working_points"]) - 0.1, 0.1)
    for number, background in enumerate(backgrounds):
        panels: Any = cells[number].subgridspec(2, 1, height_ratios=[2.4, 1], hspace=0).subplots(sharex=True)
        top, bottom = panels
        floor = 0.5  # of the ratios, lowered until most of each tagger's curve shows
        for index, (model, own) in enumerate(curves.items()):
            curve = {key: np.array(values) for key, values in own[background].items()}
            curve = {key: values[curve["efficiency"] >= lowest - 1e-9] for key, values in curve.items()}
            _band(top, curve, "rejection", "error", line(index), text(model))
            _band(bottom, curve, "ratio", "ratio_error", line(index), None)
            if model != "kinematics" and (ratios := curve["ratio"][curve["ratio"] > 0]).size:
                floor = min(floor, np.quantile(ratios, 0.1))
        top.set(yscale="log", ylabel=f"{text(background)}-jet rejection", xlim=(lowest, 1))
        top.set_ylim(0.8, top.get_ylim()[1] * 3)
        heading = f"{text(results['name'])}: {sum(results['jets'].values()):,} jets"
        top.text(
            0.04, 0.96, f"{heading}\nCut on {discriminant_label(settings['signal'])}", transform=top.transAxes, va="top"
        )
        _ratio_axes(bottom, settings, floor)
    legend_above(figure, top)
    return figure


def _band(axes: Any, curve: dict[str, Any], value: str, error: str, style: dict[str, str], label: str | None) -> None:
    x, y = curve["efficiency"], curve[value]
    axes.plot(x, y, color=style["color"], linestyle=":", linewidth=1)
    axes.plot(x, np.where(curve["survivors"] >= ENOUGH_SURVIVORS, y, np.nan), label=label, **style)
    spread = 1 + curve[error] / y  # symmetric on the logarithmic axis, where y - error could reach zero
    axes.fill_between(x, y / spread, y * spread, color=style["color"], alpha=0.22, linewidth=0)


def _ratio_axes(axes: Any, settings: dict[str, Any], floor: float) -> None:
    axes.set(yscale="log", xlabel=f"{text(settings['signal'])}-jet efficiency")
    axes.set_ylabel(f"Ratio to\n{text(settings['baseline'])}", loc="center", fontsize=12)
    low, high = axes.get_ylim()
    axes.set_ylim(min(max(low, floor), 0.8), max(high, 1.3))
    log_ticks(axes.yaxis)
