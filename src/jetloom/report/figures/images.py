"""Mean images, the pixels' correlations with the error, and two models against each other."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.colors import CenteredNorm, LogNorm, Normalize
from matplotlib.figure import Figure

from jetloom.report.style import Picture, axis_label, grid, text

TITLE = "Jet images"
_MOST_PANELS, _DECADES = 12, 5


def draw(results: dict[str, Any]) -> Iterator[Picture]:
    data, options = results["data"], results["options"]
    x, y, value = map(axis_label, options["geometry"])
    frame: dict[str, Any] = {"extent": (-options["half_width"], options["half_width"]) * 2, "axes": (x, y)}
    means = {text(name): image for name, image in data["means"].items()}
    yield Picture("means", _maps(means, f"Mean {value}", **frame), "Each class's mean image, on the test jets.")
    if correlations := {text(name): image for name, image in data["correlations"].items()}:
        yield Picture(
            "errors",
            _maps(correlations, "Correlation", signed=True, **frame),
            "Each pixel's correlation with the model's squared error, with the classes weighted equally. Pixels that "
            "too few jets reach are blank.",
        )
    if not options["compare"]:
        return
    first, second = map(text, options["compare"])
    sides = [text(results["settings"]["signal"]), "background"]
    planes = dict(zip(sides, data["planes"], strict=True))
    yield Picture(
        "plane",
        _maps(planes, "Share of jets", (0, 1, 0, 1), (first, second)),
        "One model's probability for the signal against the other's.",
    )
    regions = {
        f"{side}, {name}: {region['share']:.1%}": region["mean"]
        for side, own in zip(sides, data["regions"], strict=True)
        for name, region in zip(["both", f"only {first}", f"only {second}", "neither"], own, strict=True)
    }
    yield Picture(
        "regions",
        _maps(regions, f"Mean {value}", **frame),
        "Mean images by which of the two models give the signal a probability over 1/2, with each region's share.",
    )


def _maps(
    flat: dict[str, Any], label: str, extent: tuple[float, ...], axes: tuple[str, str], signed: bool = False
) -> Figure:
    """Square maps on one colour scale, each with x as its slower index."""
    maps = {title: np.array(values, float).ravel() for title, values in list(flat.items())[:_MOST_PANELS]}
    largest = float(np.abs(np.nan_to_num(list(maps.values()))).max()) or 1.0
    norm: Normalize = CenteredNorm(0, largest) if signed else LogNorm(largest / 10**_DECADES, largest)
    figure, panels = grid(len(maps), 4, (3.2, 3.1) if len(maps) > 3 else (4.2, 3.8))
    for panel, (title, values) in zip(panels, maps.items(), strict=True):
        square = values.reshape(round(len(values) ** 0.5), -1).T
        drawn = panel.imshow(square, "RdBu_r" if signed else "viridis", norm, origin="lower", extent=extent)
        panel.set(xlabel=axes[0], ylabel=axes[1])
        panel.set_title(title, fontsize=12)
        panel.minorticks_off()
        panel.label_outer()
    figure.colorbar(drawn, ax=panels, label=label)
    return figure
