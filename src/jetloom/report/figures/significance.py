"""Significance improvement, and ROC curves with their best working points."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jetloom.evaluation.metrics import ENOUGH_SURVIVORS
from jetloom.report.style import Picture, grid, legend_above, line, text

TITLE = "Significance improvement and the best working point"


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    figure, (left, right) = grid(2, 2, (5.8, 4.6))
    efficiency, label = np.array(results["data"]["efficiency"]), f"{text(results['settings']['signal'])} efficiency"
    values = {(row["model"], row["metric"]): row["value"] for row in results["metrics"]}
    for index, (model, curve) in enumerate(results["data"]["curves"].items()):
        value, error = (np.array(curve[key], float) for key in ("improvement", "error"))
        shade = line(index)["color"]
        left.plot(efficiency, value, label=text(model), **line(index))
        left.fill_between(efficiency, value - error, value + error, color=shade, alpha=0.2, linewidth=0)
        right.plot([0, *curve["background"]], [0, *efficiency], linewidth=1.2, **line(index))
        right.plot(values[model, "best_background_efficiency"], values[model, "best_efficiency"], "o", color=shade)
    left.axhline(1, color="grey", linewidth=0.8)
    left.set(xlabel=label, ylabel=r"$\epsilon_S \,/\, \epsilon_B^{1/2}$", xlim=(0, 1), ylim=(0, None))
    right.set(xlabel="Background efficiency", ylabel=label, xlim=(0, 1), ylim=(0, 1.02))
    legend_above(figure, left)
    yield Picture(
        "curves",
        figure,
        f"Left: the factor by which a cut raises S / sqrt(B), where at least {ENOUGH_SURVIVORS} effective background "
        "jets survive. Right: the points are the best working points, of the largest difference between the two "
        "efficiencies. The table's cuts are chosen on the validation jets, and measured on the test jets.",
    )
