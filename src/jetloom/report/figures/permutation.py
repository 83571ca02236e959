"""Scores of shuffled jets against those of ordered ones."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jetloom.report.style import Picture, colour, grid, legend_above, text

TITLE = "Permutation test"


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    figure, panels = grid(len(results["data"]), 4, (3.8, 3.5))
    for axes, (model, found) in zip(panels, results["data"].items(), strict=True):
        ordered, shuffled, label = (np.array(found[key]) for key in ("ordered", "shuffled", "label"))
        for shade, index in enumerate(np.unique(label)):
            own, name = label == index, text(results["classes"][index])
            axes.plot(ordered[own], shuffled[own], ".", markersize=3, color=colour(shade), label=name, rasterized=True)
        axes.axline((ordered[0], ordered[0]), slope=1, color="grey", linewidth=0.8)
        axes.set(xlabel="Score, in order", ylabel="Score, shuffled")
        axes.set_title(text(model), loc="left", fontsize=14)
    legend_above(figure, panels[0])
    yield Picture(
        "scores",
        figure,
        "Test jets with their nodes in the table's order and in a random one. A network that does not depend on the "
        "order stays on the diagonal. The score's change is in units of the scores' standard deviation.",
    )
