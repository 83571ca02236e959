"""An evaluation's settings, checked against the study and with the defaults filled in, and its jobs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from jetloom import plugins
from jetloom.errors import JetloomError
from jetloom.evaluation.metrics import METRICS
from jetloom.planning.columns import require_names
from jetloom.planning.graph import Planner
from jetloom.planning.jobs import Job, Jobs
from jetloom.planning.tables import PlannedTable
from jetloom.planning.trainings import PlannedModel
from jetloom.study.evaluations import Evaluation
from jetloom.study.load import Loaded
from jetloom.study.tables import MAIN_TABLE

# The fractions of D_b and D_c, by signal and backgrounds.
_FLAVOUR_FRACTIONS = {
    ("b", frozenset(["c", "light"])): {"c": 0.05},
    ("b", frozenset(["c", "light", "tau"])): {"c": 0.2, "tau": 0.01},
    ("c", frozenset(["b", "light"])): {"b": 0.2},
}


@dataclass(frozen=True)
class PlannedEvaluation:
    """`metrics` are the names of all that its jobs measure, and `others` of what they measure beside the models."""

    settings: Evaluation
    others: list[str]
    metrics: list[str]
    jobs: list[Job]


@dataclass(frozen=True)
class _Offer:
    """An `evaluation.analysis.Offer`."""

    table: PlannedTable
    planned: dict[str, PlannedModel]
    settings: Evaluation

    @property
    def of_jets(self) -> bool:
        return self.table.graphs is not None

    def expression(self, text: str, kind: str | None = None) -> None:
        self.table.catalogue.check(text, kind)

    def models(self, names: Iterable[str]) -> None:
        require_names("model", names, self.planned)

    def classes(self, names: Iterable[str]) -> None:
        require_names("class", names, self.table.classes)


def plan_evaluation(name: str, planner: Planner, loaded: Loaded, jobs: Jobs) -> PlannedEvaluation:
    settings, at = loaded.study.evaluations[name], partial(loaded.document.at, "evaluations", name)
    with at("models"):
        require_names("model", settings.models or [], planner.settings)
    with at("table"):
        chosen = settings.table or (planner.settings[settings.models[0]].table if settings.models else MAIN_TABLE)
        require_names("table", [chosen], planner.table_names)
    table = planner.table(chosen)
    settings = _complete(name, table, planner, loaded)
    models = {each: planner.model(each) for each in settings.models or []}

    scene: dict[str, Any] = {"name": name, "files": table.files(False)}
    scene |= {"models": {each: model.runs for each, model in models.items()}}
    scene |= {"settings": settings.model_copy(update={"analyses": {}})}
    after = [*table.jobs, *(job for model in models.values() for job in (*model.trainings, *model.predictions))]
    planned, metrics, others = [], list[str](), list[str]()
    if table.graphs:
        used = (column for model in models.values() for column in model.resolved.blueprint["inputs"])
        inputs = [column for column in dict.fromkeys(used) if column in table.catalogue.sources]
        planned.append(jobs.add("evaluate", name, {"scene": scene, "inputs": inputs}, after))
        metrics += METRICS
    for analysis, given in (settings.analyses | {"variations": {}} if table.variations else settings.analyses).items():
        with at("analyses", analysis):
            module = plugins.load(plugins.ANALYSES, analysis)
        options = loaded.document.validate_part(module.Options, given, "evaluations", name, "analyses", analysis)
        with at("analyses", analysis):
            options.check(_Offer(table, models, settings))
        own: dict[str, Any] = {"function": "jetloom.evaluation.analysis:run", "modules": [(module.__name__, None)]}
        arguments = {"scene": scene, "analysis": analysis, "options": given}
        planned.append(jobs.add("evaluate", f"{name} {analysis}", arguments, after, **own))
        metrics += module.METRICS
        others += options.others()
    return PlannedEvaluation(settings, others, metrics, planned)


def _complete(name: str, table: PlannedTable, planner: Planner, loaded: Loaded) -> Evaluation:
    settings, at = loaded.study.evaluations[name], partial(loaded.document.at, "evaluations", name)
    signal = settings.signal or table.classes[0]
    backgrounds = [other for other in table.classes if other != signal]
    with at("signal"):
        require_names("class", [signal], table.classes)
    able = [each for each in planner.settings if _scores(planner.model(each), table, signal)]
    with at("models"):
        if unable := [each for each in settings.models or [] if each not in able]:
            raise JetloomError(f"{unable[0]!r} gives no score for {signal!r} in the table {table.name!r}. Remove it.")
        if not (models := settings.models or able):
            raise JetloomError(f"No model of the table {table.name!r} scores {signal!r}. Add one.")
    with at("baseline"):
        require_names("model", [baseline := settings.baseline or models[0]], models)
    with at("samples"):
        require_names("sample", settings.samples or [], table.samples)
    for key, texts in (("select", [settings.select]), ("match", settings.match)):
        with at(key):
            for text in texts:
                table.catalogue.check(text)
    with at("fractions"):
        require_names("background", settings.fractions, backgrounds)
        given = settings.fractions or _FLAVOUR_FRACTIONS.get((signal, frozenset(backgrounds)), {})
        rest, others = 1 - sum(given.values()), len(backgrounds) - len(given)
        if rest < -1e-6 or (rest > 1e-6 and not others):
            raise JetloomError("The fractions must add up to 1. Change them, or leave one out to take the rest.")
    fractions = {other: given.get(other) or max(rest, 1e-12) / others for other in backgrounds}
    filled = {"table": table.name, "models": models, "signal": signal, "baseline": baseline, "fractions": fractions}
    return settings.model_copy(update=filled)


def _scores(model: PlannedModel, table: PlannedTable, signal: str) -> bool:
    """A model of one class scores how unlike it a jet is, whatever the signal."""
    members = list(model.resolved.members.values())
    return model.table is table and any(signal in group for group in members) == (len(members) > 1)
