"""The jobs that train a model, and that predict with it."""

from dataclasses import dataclass
from typing import Any

from jetloom.errors import JetloomError
from jetloom.graphs.scores import Feed
from jetloom.planning.jobs import Job, Jobs
from jetloom.planning.models import Resolved, resolve
from jetloom.planning.tables import PlannedTable
from jetloom.study.load import Loaded
from jetloom.study.models import Model, Training


@dataclass(frozen=True)
class PlannedModel:
    """`trainings` and `predictions` have a job for each seed."""

    table: PlannedTable
    resolved: Resolved
    trainings: list[Job]
    predictions: list[Job]

    @property
    def runs(self) -> dict[str, Any]:
        """The fields of an `evaluation.context.Runs`."""
        folders = {"trained": self.trainings, "predictions": self.predictions}
        return {key: [job.out for job in jobs] for key, jobs in folders.items()} | {"members": self.resolved.members}


def run_titles(name: str, model: Model) -> list[str]:
    return [name, *(f"{name}.{number}" for number in range(2, model.seeds + 1))]


def plan_model(
    name: str,
    model: Model,
    table: PlannedTable,
    feeders: dict[str, tuple[PlannedModel, Job]],
    feeds_others: bool,
    loaded: Loaded,
    jobs: Jobs,
) -> PlannedModel:
    """`feeders` has the model and the prediction job of each of its `scores`."""
    with loaded.document.at("models", name, "scores"):
        feeds = {title: _feed(title, *feeder, table) for title, feeder in feeders.items()}
    resolved = resolve(
        name, model, loaded, table, [column for title in feeds for column in feeds[title].columns(title)]
    )
    joined = []
    if feeds:
        after = [*table.jobs, *(job for feeder, own in feeders.values() for job in (own, *feeder.table.jobs))]
        joined.append(jobs.add("join", name, {"files": table.files(True), "feeds": feeds}, after))
    scores = {"scores": joined[0].out} if joined else {}

    blueprint, flat = resolved.blueprint, model.decorrelate and model.decorrelate.method == "flat"
    choice: dict[str, Any] = {
        "classes": list(model.classes.values()) or None,
        "samples": model.samples,
        "fraction": model.fraction,
    }
    choice["flat_in"] = model.decorrelate.variable if model.decorrelate and flat else None
    arguments = {"cache": table.cache.out, "blueprint": blueprint, "choice": choice} | scores
    arguments["settings"] = model.model_dump(include=set(Training.model_fields) - {"threads"})
    modules = [(path.partition(":")[0], None) for path in blueprint["wrappers"]]
    modules += [
        (each["architecture"].partition(":")[0], each["import_from"]) for each in (blueprint, *blueprint["members"])
    ]
    running: dict[str, Any] = {"modules": modules, "threads": model.threads}

    trainings, predictions = [], []
    for number, title in enumerate(run_titles(name, model)):
        own = arguments | {"name": title, "seed": loaded.study.seed * 1000 + number}
        trainings.append(jobs.add("train", title, own, [table.cache, *joined], processes=model.devices, **running))
        own = {"model": trainings[-1].out, "files": table.files(feeds_others)} | scores
        own |= model.model_dump(include={"device", "memory_gb"})
        predictions.append(jobs.add("predict", title, own, [trainings[-1], *table.jobs, *joined], **running))
    return PlannedModel(table, resolved, trainings, predictions)


def _feed(title: str, feeder: PlannedModel, prediction: Job, table: PlannedTable) -> Feed:
    classes, theirs, ours = list(feeder.resolved.members), feeder.table.graphs, table.graphs
    if len(classes) < 2 or not (theirs and ours):
        raise JetloomError(f"Scores pass from a classifier of jets to a model of jets, unlike those of {title!r}.")
    if feeder.table is table:
        return Feed(prediction.out, classes)
    same_jets = (theirs.recipe, ours.recipe, ours.jets, ours.radius) == (
        "track_jets",
        "large_r",
        theirs.jets,
        theirs.radius,
    )
    if not same_jets or not set(table.samples) <= set(feeder.table.samples):
        raise JetloomError(
            f"{title!r} is of the table {feeder.table.name!r}. Scores come from a model of the same table, or to a "
            "`large_r` table from one of its `track_jets`, with the same `jets`, `radius` and samples."
        )
    return Feed(prediction.out, classes, feeder.table.files(True))
