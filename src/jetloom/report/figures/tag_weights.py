"""The yield of events with at least k tags."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jetloom.evaluation.tagging import DIRECT
from jetloom.report.style import Picture, colour, grid, legend_above, text

TITLE = "Event weights"


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    yields = {name: np.array(own, float) for name, own in results["data"]["yields"].items()}
    figure, (top, gains) = grid(2, 2, (6.0, 3.9))
    total, tags = yields[DIRECT][0, 0], np.arange(1, yields[DIRECT].shape[1])
    for number, (name, (value, error)) in enumerate(yields.items()):
        shade, x = colour(number - 1) if number else "black", tags + 0.3 * (number / len(yields) - 0.35)
        shown = np.where(value > 0, value, np.nan)[1:] / total
        top.errorbar(x, shown, error[1:] / total, fmt="o", color=shade, label=text(name))
        if rows := [row for row in results["metrics"] if (row["model"], row["metric"]) == (name, "tag_sample_gain")]:
            gains.errorbar(x, *([row[key] for row in rows] for key in ("value", "error")), fmt="o", color=shade)
    for axes, label in ((top, "Share of events"), (gains, "Gain in effective sample size")):
        axes.set(xlabel="At least so many tags", ylabel=label, yscale="log", xticks=tags)
        axes.set_xticks([], minor=True)
    legend_above(figure, top)
    yield Picture(
        "yields",
        figure,
        f"At {results['data']['point']:.0%}. Every event's weights, at every working point, are in "
        f"files/tag_weights_{results['name']}.parquet.",
    )
