"""The area over each ROC curve, and the curves in bins."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jetloom.report.style import Picture, bars, grid, legend_above, line, log_ticks, text

TITLE = "1 - AUC"


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    rows, settings, curves = (
        [row for row in results["metrics"] if not row["bin"]],
        results["settings"],
        results["data"]["curves"],
    )
    backgrounds = list(dict.fromkeys(row["background"] for row in rows))[:4]
    figure, panels = grid(len(backgrounds), 4, (5.6, 1.0 + 0.25 * len(settings["models"])))
    for axes, background in zip(panels, backgrounds, strict=True):
        bars(axes, {row["model"]: row for row in rows if row["background"] == background}, axes is panels[0])
        axes.set_xlabel(f"1 - AUC against {text(background)}")
        if any(row["value"] > 0 for row in rows if row["background"] == background):
            axes.set_xscale("log")
            log_ticks(axes.xaxis)
    yield Picture("areas", figure, "The area over the ROC curve; lower is better.")

    cells = [(background, name, own) for background in backgrounds for name, own in curves.get(background, {}).items()]
    if not cells:
        return
    figure, panels = grid(len(cells), max(len(cells) // len(backgrounds), 1), (4.3, 3.6))
    for axes, (background, name, own) in zip(panels, cells, strict=True):
        for model, (value, error) in own.items():
            y, style = np.array(value, float), line(settings["models"].index(model))
            spread = 1 + np.array(error, float) / y
            axes.plot(x := results["data"]["efficiency"], y, label=text(model), **style)
            axes.fill_between(x, y / spread, y * spread, color=style["color"], alpha=0.2, linewidth=0)
        axes.set(xlabel=f"{text(settings['signal'])} efficiency", ylabel=f"{text(background)} rejection", xlim=(0.3, 1))
        axes.set(ylim=(0.8, max(axes.get_ylim()[1], 2)), yscale="log")
        axes.set_title(text(name), loc="left", fontsize=13)
    legend_above(figure, panels[0])
    yield Picture("bins", figure, "ROC curves in bins. A curve ends where no background jet survives.")
