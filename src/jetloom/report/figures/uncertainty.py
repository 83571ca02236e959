"""Bayesian uncertainties against the score."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jetloom.report.style import Picture, grid, legend_above, line, text

TITLE = "Bayesian uncertainty"
LABELS = {"epistemic": "Epistemic variance", "aleatoric": "Aleatoric variance", "entropy": "Entropy [bits]"}


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    figure, panels = grid(len(LABELS), 3, (4.3, 3.8))
    for model, curve in results["data"]["curves"].items():
        style, x = line(results["settings"]["models"].index(model)), np.array(curve["score"], float)
        for axes, name in zip(panels, LABELS, strict=True):
            axes.plot(x, np.array(curve[name], float), marker=".", label=text(model), **style)
        panels[-1].plot(x, np.array(curve["draw_entropy"], float), **style | {"linestyle": ":"})
    for axes, label in zip(panels, LABELS.values(), strict=True):
        axes.set(xlim=(0, 1), xlabel=f"Probability of {text(results['settings']['signal'])}", ylabel=label)
        axes.set_ylim(bottom=0)
    legend_above(figure, panels[0])
    yield Picture(
        "score",
        figure,
        "Means over the jets in each bin, from 100 draws of the last layer. The two variances add up to p (1 - p). The "
        "entropy is that of the mean probability; the dotted line, draw_entropy, is the mean of the draws' own.",
    )
