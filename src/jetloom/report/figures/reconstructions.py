"""Autoencoders' outputs against their inputs."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jetloom.report.style import Picture, colour, grid, legend_above, text

TITLE = "Reconstructions"


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    columns = max(map(len, results["data"].values()))
    figure, panels = grid(len(results["data"]) * columns, columns, (3.0, 2.7))
    for row, (model, parts) in enumerate(results["data"].items()):
        own = panels[row * columns :][:columns]
        own[0].set_ylabel(text(model), loc="center")
        for axes, (title, classes) in zip(own, parts.items(), strict=False):
            for index, (name, profile) in enumerate(classes.items()):
                x, low, median, high = np.reshape(profile, (-1, 4)).T
                axes.plot(x, median, color=colour(index), label=text(name))
                axes.fill_between(x, low, high, color=colour(index), alpha=0.25, linewidth=0)
            axes.axline((0, 0), slope=1, color="grey", linewidth=0.8)
            axes.set_xlabel(text(title), fontsize=12)
            axes.minorticks_off()
        for axes in own[len(parts) :]:
            axes.set_axis_off()
    legend_above(figure, panels[0])
    yield Picture(
        "profiles",
        figure,
        "The median and the central 68% of the reconstructed value against the given one, both normalised, for the "
        "first seed and without weights. A perfect reconstruction lies on the grey line.",
    )
