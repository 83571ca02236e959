"""The effect of the limit on constituents."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jetloom.report.style import Picture, colour, grid, text

TITLE = "The limit on constituents"
_LABELS = {
    "pt_kept": r"Share of jet $p_\mathrm{T}$",
    "mass_kept": "Share of jet mass",
    "dijet_mass_kept": "Share of dijet mass",
}


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    data = results["data"]
    figure, (*panels, spectrum) = grid(4, 2, (5.4, 3.6))
    for axes, (metric, label) in zip(panels, _LABELS.items(), strict=True):
        rows = [row for row in results["metrics"] if row["metric"] == metric]
        for index, name in enumerate(dict.fromkeys(row["model"] for row in rows)):
            values, errors = ([row[key] for row in rows if row["model"] == name] for key in ("value", "error"))
            axes.errorbar(data["limits"], values, errors, fmt="o-", markersize=4, color=colour(index), label=text(name))
        axes.axhline(1, color="grey", linewidth=0.8)
        axes.set(xlabel="Constituents kept", ylabel=label)
    panels[0].legend(loc="lower right")
    whole, *limited = np.nan_to_num(np.array(data["spectra"], float))
    spectrum.stairs(whole, data["edges"], color="lightgrey", fill=True, label="all")
    for index, (limit, counts) in enumerate(zip(data["limits"], limited, strict=True)):
        spectrum.stairs(counts, data["edges"], color=colour(index), linewidth=1.3, label=f"first {limit}")
    spectrum.set(xlabel=f"Dijet mass of {text(results['settings']['signal'])} [GeV]", ylabel="Fraction of events")
    spectrum.legend(loc="upper right", fontsize=10)
    yield Picture(
        "shares",
        figure,
        "The mean with only each jet's first constituents, over the mean with all. The dijet is an event's two leading "
        "jets. A limit above the table's own has no further effect.",
    )
