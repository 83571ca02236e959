"""Loss curves."""

from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from jetloom.report.style import grid, legend_above, line, text

_TASKS = {
    "jet": "Jet class",
    "origin": "Track origin",
    "vertex": "Shared vertex",
    "disco": "DisCo",
    "node": "Node class",
}


def loss_figure(models: dict[str, list[dict[str, Any]]]) -> Figure:
    """A panel for each task, from the descriptions of each model's seeds: points for validation, thin for training."""
    histories = [(index, name, run.get("history", [])) for index, name in enumerate(models) for run in models[name]]
    keys = (key for *_, history in histories for row in history for key in row)
    tasks = [key[6:-5] for key in dict.fromkeys(keys) if key.startswith("train_") and key != "train_loss"]
    figure, panels = grid(len(tasks), 3, (4.6 if len(tasks) > 1 else 7.5, 3.9))
    labelled = set()
    for index, name, history in histories:
        for axes, task in zip(panels, tasks, strict=True):
            rows = [row for row in history if f"train_{task}_loss" in row]
            epochs, train, validation = (
                [row[key] for row in rows] for key in ("epoch", f"train_{task}_loss", f"validation_{task}_loss")
            )
            axes.plot(epochs, train, linewidth=0.7, alpha=0.7, **line(index))
            label = text(name) if history and name not in labelled else None
            axes.plot(epochs, validation, marker="o", markersize=3, label=label, **line(index))
            labelled.add(name)
    for axes, task in zip(panels, tasks, strict=True):
        axes.set(xlabel="Epoch", ylabel=f"{_TASKS.get(task, text(task).capitalize())} loss")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    legend_above(figure, panels[0])
    return figure
