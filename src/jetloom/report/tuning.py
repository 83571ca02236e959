"""A model's search: its trials in turn, their loss curves, and the loss against each value searched."""

import json
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from jetloom.report.style import colour, grid, legend_above, text

_LOOKS = {"complete": (colour(0), "o"), "pruned": (colour(4), "x"), "best": (colour(2), "*")}
_LOSS = "Validation loss"


def tuning_figure(tuning: dict[str, Any]) -> Figure:
    """`tuning` is as in a tuned model's description. Failed trials have no loss, and are left out."""
    trials = [trial for trial in tuning["trials"] if trial["state"] != "failed"]
    trials = [trial | {"state": "best"} if trial["number"] == tuning["best"] else trial for trial in trials]
    figure, (history, curves, *slices) = grid(2 + len(tuning["search"]), 4, (3.8, 3.1))

    _scatter(history, trials, [trial["number"] for trial in trials])
    finished = [(trial["number"], min(trial["losses"])) for trial in trials if trial["state"] != "pruned"]
    numbers, losses = zip(*finished, strict=True)
    history.step(numbers, np.minimum.accumulate(losses), where="post", color=colour(2), linewidth=1)
    for trial in trials:
        epochs, shade = np.arange(len(trial["losses"])) + 1, _LOOKS[trial["state"]][0]
        curves.plot(epochs, trial["losses"], ".-", color=shade, linewidth=1, zorder=2 + (trial["state"] == "best"))
    for axes, label in ((history, "Trial"), (curves, "Epoch")):
        axes.set(xlabel=label, ylabel=_LOSS)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    for axes, (name, dimension) in zip(slices, tuning["search"].items(), strict=True):
        _slice(axes, trials, name, dimension)
        if name in tuning["importance"]:
            axes.set_title(f"importance {tuning['importance'][name]:.0%}", loc="left", fontsize=12)
    legend_above(figure, history)
    return figure


def _slice(axes: Any, trials: list[dict[str, Any]], name: str, dimension: dict[str, Any]) -> None:
    values = [trial["values"][name] for trial in trials]
    if choices := dimension["choices"]:
        values = [choices.index(value) for value in values]
        axes.set_xticks(range(len(choices)), [text(json.dumps(choice).strip('"')) for choice in choices], fontsize=10)
        axes.set_xticks([], minor=True)
        axes.set_xlim(-0.5, len(choices) - 0.5)
    else:
        axes.set_xscale("log" if dimension["log"] else "linear")
        axes.update_datalim([(dimension[end], 0) for end in ("low", "high")], updatey=False)
    _scatter(axes, trials, values)
    axes.set(xlabel=text(name), ylabel=_LOSS)


def _scatter(axes: Any, trials: list[dict[str, Any]], x: list[Any]) -> None:
    for state, (shade, marker) in _LOOKS.items():
        if own := [(at, min(trial["losses"])) for at, trial in zip(x, trials, strict=True) if trial["state"] == state]:
            size = 12 if state == "best" else 6
            axes.plot(*zip(*own, strict=True), marker, color=shade, markersize=size, label=state)
