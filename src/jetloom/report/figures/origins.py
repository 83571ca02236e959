"""Confusion matrices of the tracks' origins."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jetloom.report.style import Picture, grid, text

TITLE = "Track origins"
_MOST = 2


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    data = results["data"]
    if not (shown := list(data["matrices"].items())[:_MOST]):
        return
    figure, panels = grid(len(shown), _MOST, (6.4, 5.4))
    for axes, (model, values) in zip(panels, shown, strict=True):
        axes.imshow(matrix := np.array(values, float), cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for (row, column), share in np.ndenumerate(matrix):
            shade = "white" if share > 0.55 else "black"
            axes.text(column, row, f"{100 * share:.0f}", ha="center", va="center", fontsize=11, color=shade)
        axes.set_xticks(range(len(data["predicted"])), data["predicted"], rotation=40, ha="right")
        axes.set_yticks(range(len(data["true"])), data["true"])
        axes.tick_params(which="both", length=0)
        axes.set(xlabel="Likeliest origin", ylabel="True origin")
        axes.set_title(text(model), loc="left", fontsize=14)
    yield Picture(
        "confusion",
        figure,
        "The percentage of each origin's tracks. Training weights the origins by their inverse frequencies, so rare "
        "ones are predicted more often than they occur. Each AUC is of one origin against all the others.",
    )
