"""Loss curves."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from jetloom.report.style import colour, grid, text

_TASKS = {"jet": "Jet class", "origin": "Track origin", "vertex": "Shared vertex"}


def loss_figure(models: dict[str, list[dict[str, Any]]]) -> Figure:
    """A panel for each task, from the descriptions of each model's seeds: solid for validation, dashed for training."""
    tasks = list(dict.fromkeys(task for runs in models.values() for task in runs[0].get("tasks", [])))
    figure, panels = grid(len(tasks), 3, (4.6, 3.9))
    lines = {}
    for index, (name, runs) in enumerate(models.items()):
        for run in runs:
            for task in run.get("tasks", []):
                axes, epochs = panels[tasks.index(task)], [row["epoch"] for row in run["history"]]
                train, validation = (
                    [row[f"{split}_{task}_loss"] for row in run["history"]] for split in ("train", "validation")
                )
                axes.plot(epochs, train, "--", color=colour(index), linewidth=1.2)
                (lines[text(name)],) = axes.plot(epochs, validation, "o-", color=colour(index), markersize=4)
    for axes, task in zip(panels, tasks, strict=True):
        axes.set(xlabel="Epoch", ylabel=f"{_TASKS.get(task, task)} loss")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    figure.legend(lines.values(), lines, loc="outside upper right", ncols=6)
    return figure
