"""Efficiency and rejection against the jet's variables."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jetloom.report.style import Picture, axis_label, grid, legend_above, line, log_ticks, text

TITLE = "Across the jets' kinematics"


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    data, settings = results["data"], results["settings"]
    rows = {(row["model"], row["metric"], row.get("background"), row["bin"]): row for row in results["metrics"]}
    models = list(dict.fromkeys(key[0] for key in rows))
    backgrounds = [None, *list(dict.fromkeys(key[2] for key in rows if key[2]))[:3]]
    point = f"{data['point']:.0%}"
    for kind, words in (("fixed_cut", f"At the one cut for {point}"), ("flat", f"At a cut for {point} in each bin")):
        figure, panels = grid(len(backgrounds) * len(data["bins"]), len(backgrounds), (4.0, 3.2))
        cells = [(variable, background) for variable in data["bins"] for background in backgrounds]
        for axes, (variable, background) in zip(panels, cells, strict=True):
            edges, metric = np.array(data["bins"][variable]), f"{kind}_{'rejection' if background else 'efficiency'}"
            for number, model in enumerate(models):
                own = [rows[model, metric, background, name] for name in data["names"][variable]]
                value, error = (np.array([row[key] for row in own], float) for key in ("value", "error"))
                x = edges[:-1] + np.diff(edges) * (0.3 + 0.4 * (number + 0.5) / len(models))
                bars = [value - value / (1 + error / value), error] if background else error
                style = line(settings["models"].index(model))
                axes.errorbar(x, value, bars, marker="o", markersize=3, linewidth=1.2, label=text(model), **style)
            quantity = f"{text(background)} rejection" if background else f"{text(settings['signal'])} efficiency"
            axes.set(xlabel=axis_label(variable), ylabel=quantity, xlim=edges[[0, -1]])
            if background and any(row["value"] > 0 for key, row in rows.items() if key[1:3] == (metric, background)):
                axes.set_yscale("log")
                log_ticks(axes.yaxis)
        legend_above(figure, panels[0])
        yield Picture(kind, figure, f"{words}, set on the validation split. Where no jet survives there is no point.")
