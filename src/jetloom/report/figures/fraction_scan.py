"""One rejection against another, along the scan."""

from collections.abc import Iterator
from typing import Any

from jetloom.report.style import Picture, grid, legend_above, line, log_ticks, text

TITLE = "The backgrounds' shares in the discriminant"


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    data = results["data"]
    scanned, curves = data["scanned"], data["curves"]
    present = next(iter(curves.values()))
    if scanned not in present or not (others := [name for name in present if name != scanned][:3]):
        return
    nominal = data["shares"].index(share := results["settings"]["fractions"][scanned])
    figure, panels = grid(len(others), 3, (6.0, 4.8))
    for axes, other in zip(panels, others, strict=True):
        for model, own in curves.items():
            x, y, style = own[scanned], own[other], line(results["settings"]["models"].index(model))
            axes.plot(x["value"], y["value"], label=text(model), **style)
            at = [part[nominal] for part in (x["value"], y["value"], y["error"], x["error"])]
            axes.errorbar(*at, fmt="o", markersize=5, color=style["color"])
        axes.set(
            xlabel=f"{text(scanned)}-jet rejection", ylabel=f"{text(other)}-jet rejection", yscale="log", xscale="log"
        )
        log_ticks(axes.xaxis)
        log_ticks(axes.yaxis)
    legend_above(figure, panels[0])
    yield Picture(
        "curves",
        figure,
        f"At {data['working_point']:.0%} efficiency, as the share of {scanned} runs from 0 (left) to 0.99. The points "
        f"are at {share:g}, which all other figures use; choose another on the validation split, not on this figure.",
    )
