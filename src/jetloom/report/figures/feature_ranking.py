"""The jet's features, by how well each does alone."""

from collections.abc import Iterator
from typing import Any

from jetloom.report.style import Picture, bars, grid, text

TITLE = "Feature ranking"


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    rows = {(row["metric"], row["background"], row["model"]): row for row in results["metrics"]}
    backgrounds, features = list(dict.fromkeys(key[1] for key in rows))[:3], results["options"]["features"]
    features = sorted(features, key=lambda name: sum(rows["feature_aoc", own, name]["value"] for own in backgrounds))
    cells = [("feature_aoc", name, f"1 - AUC against {text(name)}") for name in backgrounds]
    cells.append(("feature_correlation", backgrounds[-1], f"Correlation with {text(results['options']['against'])}"))
    figure, panels = grid(len(cells), 4, (4.4, 1.1 + 0.3 * len(features)))
    for axes, (metric, background, label) in zip(panels, cells, strict=True):
        bars(axes, {name: rows[metric, background, name] for name in features}, axes is panels[0])
        axes.set_xlabel(label)
    yield Picture(
        "features",
        figure,
        "Each feature alone, through its likelihood ratio in 25 bins of the validation split, the best first. The "
        f"correlation is of ranks, in {backgrounds[-1]} jets.",
    )
