"""One plotting job: every figure, as PDF and PNG."""

from collections.abc import Iterator
from pathlib import Path

from matplotlib import style
from matplotlib.figure import Figure

from jetloom.files import read_json, whole
from jetloom.report.distributions import input_figure, score_figure
from jetloom.report.losses import loss_figure
from jetloom.report.roc import roc_figure
from jetloom.report.style import STYLE


def plot(out: Path, evaluations: list[Path], models: dict[str, list[Path]]) -> None:
    with style.context(STYLE):
        for name, figure in _figures(evaluations, models):
            for suffix in ("png", "pdf"):
                with whole(out / f"{name}.{suffix}") as scratch:
                    figure.savefig(scratch, dpi=110)
                figure.set_layout_engine("none")  # laying out takes longer than drawing, and once is enough


def _figures(evaluations: list[Path], models: dict[str, list[Path]]) -> Iterator[tuple[str, Figure]]:
    for results in map(read_json, evaluations):
        for kind, draw in (("roc", roc_figure), ("scores", score_figure), ("inputs", input_figure)):
            yield f"{kind}_{results['name']}", draw(results)
    described = {name: [read_json(folder / "model.json") for folder in folders] for name, folders in models.items()}
    if any("history" in runs[0] for runs in described.values()):
        yield "losses", loss_figure(described)
