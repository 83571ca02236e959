"""One plotting job: every figure, in each format, and what the page says of the analyses' figures."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure

from jetloom import plugins
from jetloom.files import read_json, whole, write_json
from jetloom.report.distributions import input_figure, score_figure
from jetloom.report.losses import loss_figure
from jetloom.report.roc import roc_figure
from jetloom.report.style import STYLE
from jetloom.report.tuning import tuning_figure

SECTIONS = ".sections.json"


def plot(out: Path, evaluations: list[Path], models: dict[str, list[Path]], formats: list[str]) -> None:
    sections: list[dict[str, Any]] = []
    with style.context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Data has no positive values")
        for name, figure in _figures(evaluations, models, sections):
            _without_empty_logs(figure)
            for suffix in formats:
                with whole(out / f"{name}.{suffix}") as scratch:
                    figure.savefig(scratch, dpi=110)
                figure.set_layout_engine("none")  # laying out takes longer than drawing, and once is enough
    write_json(out / SECTIONS, sections)


def _without_empty_logs(figure: Figure) -> None:
    """A small run can leave a logarithmic axis with nothing above zero, which matplotlib refuses to draw."""
    for axes in figure.axes:
        for axis, set_scale in ((axes.xaxis, axes.set_xscale), (axes.yaxis, axes.set_yscale)):
            if axis.get_scale() == "log" and min(axis.get_view_interval()) <= 0:
                set_scale("linear")


def _figures(
    evaluations: list[Path], models: dict[str, list[Path]], sections: list[dict[str, Any]]
) -> Iterator[tuple[str, Figure]]:
    """Each analysis's title and captions are added to `sections`."""
    shown = set()
    for results in map(read_json, evaluations):
        if "analysis" in results:
            module, captions = plugins.load(plugins.FIGURES, results["analysis"]), dict[str, str]()
            sections.append({"title": module.TITLE, "captions": captions})
            for picture in module.draw(results):
                captions[name := f"{results['analysis']}_{picture.name}_{results['name']}"] = picture.caption
                yield name, picture.figure
            continue
        yield f"roc_{results['name']}", roc_figure(results)
        yield f"scores_{results['name']}", score_figure(results)
        # The inputs are the slowest figure, and a further cut or another signal changes little in them.
        if (
            results["inputs"]
            and (seen := repr([results["settings"][key] for key in ("table", "samples")])) not in shown
        ):
            shown.add(seen)
            yield f"inputs_{results['name']}", input_figure(results)
    described = {name: [read_json(folder / "model.json") for folder in folders] for name, folders in models.items()}
    if any("history" in runs[0] for runs in described.values()):
        yield "losses", loss_figure(described)
    for name, runs in described.items():
        if "tuning" in runs[0]:
            yield f"tuning_{name}", tuning_figure(runs[0]["tuning"])
