"""What an analysis is, and the job that runs one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from pydantic_core import to_jsonable_python

from jetloom import plugins
from jetloom.errors import JetloomError
from jetloom.evaluation.context import Context, Scene
from jetloom.files import write_json
from jetloom.study.base import Section
from jetloom.study.evaluations import Evaluation


class Offer(Protocol):
    """What an evaluation will have, known before any job. Each method raises a JetloomError for what it will not."""

    @property
    def settings(self) -> Evaluation: ...

    @property
    def of_jets(self) -> bool: ...

    def expression(self, text: str, kind: str | None = None) -> None: ...

    def models(self, names: Iterable[str]) -> None: ...

    def classes(self, names: Iterable[str]) -> None: ...


class AnalysisOptions(Section):
    def check(self, offer: Offer) -> None:
        if not offer.of_jets:
            raise JetloomError("This analysis needs a table of jets. Remove it, or change the evaluation's `table`.")

    def others(self) -> list[str]:
        """What its rows name as their `model`, beside the evaluation's models."""
        return []


@dataclass(frozen=True)
class Findings:
    """`metrics` are rows with a `model`, a `metric`, an `estimate`, and perhaps a `background`, a `working_point` and
    a `bin` in words. `data` is for the figures; arrays in it become lists."""

    metrics: list[dict[str, Any]] = field(default_factory=list)
    data: dict[str, Any] = field(default_factory=dict)


def run(out: Path, scene: Scene, analysis: str, options: dict[str, Any]) -> None:
    module, context = plugins.load(plugins.ANALYSES, analysis), Context(scene, out.parent)
    chosen = module.Options(**options)
    found: Findings = module.analyse(context, chosen)
    results = {
        "name": scene.name,
        "analysis": analysis,
        "settings": scene.settings,
        "options": chosen,
        "classes": context.classes,
        "metrics": [{"evaluation": scene.name, "signal": scene.settings.signal} | row for row in found.metrics],
        "data": found.data,
    }
    write_json(out, to_jsonable_python(results, fallback=lambda array: array.tolist()))
