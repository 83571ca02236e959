"""The models' figures above published ones."""

from collections.abc import Iterator
from typing import Any

from jetloom.report.page import with_error
from jetloom.report.style import Picture, grid, text

TITLE = "Beside the published figures"


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    if not (data := results["data"]):
        return
    columns = {"Accuracy": ("accuracy", None), "AUC": ("auc", None)}
    columns |= {f"Rejection at {point:.0%}": ("rejection", point) for point in results["settings"]["working_points"]}
    ours = {(row["model"], row["metric"], row.get("working_point")): row for row in data["ours"]}
    models = dict.fromkeys(model for model, _, _ in ours)
    lines = [[text(model), *(with_error(ours.get((model, *key))) for key in columns.values())] for model in models]
    for name, figures in results["options"]["figures"].items():
        values = [figures[metric].get(str(point)) if point else figures[metric] for metric, point in columns.values()]
        lines.append([f"{text(name)}, published", *("" if value is None else f"{value:g}" for value in values)])

    figure, (axes,) = grid(1, 1, (2.2 * (1 + len(columns)), 0.3 * (1 + len(lines))))
    shades = [["white" if number < len(models) else "0.92"] * len(line) for number, line in enumerate(lines)]
    table = axes.table(lines, shades, "center", colLabels=["Model", *columns], bbox=(0, 0, 1, 1))
    table.auto_set_font_size(False)
    table.set_fontsize(12)
    axes.set_axis_off()
    yield Picture(
        "table",
        figure,
        f"The grey lines are from {results['options']['source']}. This run's models had at most "
        f"{data['training_jets']:,} training jets, and {data['test_jets']:,} test jets.",
    )
