"""Single jets as matrices of their tracks."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.patches import Patch

from jetloom.physics.origins import Origin
from jetloom.report.style import Picture, colour, grid, text

TITLE = "Single jets"
_COLOUR_OF = (4, 8, 0, 2, 1, 3, 9, 5)  # by origin


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    jets, model = results["data"]["jets"], results["data"]["model"]
    if not jets:
        return
    figure, panels = grid(2 * len(jets), 4, (3.1, 3.2))
    for number, jet in enumerate(jets):
        order = np.lexsort([jet["true"]["origin"], jet["true"]["vertex"]])
        titles = {"true": f"{text(jet['class'])} jet, {jet['pt']:.0f} GeV: truth", "predicted": text(model)}
        for axes, (side, title) in zip(panels[2 * number :], titles.items(), strict=False):
            origin, vertex = (np.array(jet[side][key])[order] for key in ("origin", "vertex"))
            shared = (vertex[:, None] == vertex) & (vertex >= 0)
            axes.pcolormesh(shared, cmap="Greys", vmin=-0.1, vmax=2.5, edgecolors="white", linewidth=1)
            shades = [colour(_COLOUR_OF[code]) if code >= 0 else "white" for code in origin]
            axes.scatter(*[np.arange(len(order)) + 0.5] * 2, c=shades, s=1500 / len(order), edgecolors="black", lw=0.5)
            axes.set(aspect="equal", ylim=(len(order), 0), xlim=(0, len(order)))
            axes.set_axis_off()
            axes.set_title(title, fontsize=13)
    handles = [Patch(color=colour(_COLOUR_OF[origin]), label=origin.name) for origin in Origin]
    figure.legend(handles=handles, loc="outside upper center", ncols=8 if len(jets) > 1 else 4)
    yield Picture(
        "tracks",
        figure,
        "Each row and column is a track, coloured on the diagonal by its origin. A square is dark where two tracks "
        "share a vertex. These are the first test jets with 6 to 16 tracks, whatever the prediction.",
    )
