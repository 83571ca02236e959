"""The jobs that train a model, and that predict with it."""

from dataclasses import dataclass, replace
from typing import Any

from jetloom.errors import JetloomError
from jetloom.graphs.scores import Feed
from jetloom.planning.earlier import ADOPT, start_files, start_folder
from jetloom.planning.jobs import Job, Jobs
from jetloom.planning.models import Resolved, resolve
from jetloom.planning.tables import PlannedTable
from jetloom.planning.tuning import TRAIN_BEST, plan_trials
from jetloom.study.load import Loaded
from jetloom.study.models import Model, Training


@dataclass(frozen=True)
class PlannedModel:
    """`trainings` and `predictions` have a job for each seed. `trials` are those of a `tune` with `evaluate`."""

    table: PlannedTable
    resolved: Resolved
    trainings: list[Job]
    predictions: list[Job]
    trials: "PlannedModel | None" = None

    def predicted_by(self, function: str, jobs: Jobs) -> "PlannedModel":
        """With the predictions of another function that takes the arguments of `predict`."""
        again = [
            jobs.add("predict", job.title, job.call["arguments"], [job], threads=job.threads, function=function)
            for job in self.predictions
        ]
        return replace(self, predictions=again)

    @property
    def runs(self) -> dict[str, Any]:
        """The fields of an `evaluation.context.Runs`."""
        folders = {"trained": self.trainings, "predictions": self.predictions}
        return {key: [job.out for job in jobs] for key, jobs in folders.items()} | {"members": self.resolved.members}

    def scores(self, table: PlannedTable, signal: str) -> bool:
        """Whether it ranks that table's jets for this signal. A model of one class does for any but that class."""
        members = list(self.resolved.members.values())
        return self.table is table and any(signal in group for group in members) == (len(members) > 1)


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
        "classes": list(resolved.members.values()) if model.classes or model.start else None,
        "samples": model.samples,
        "fraction": model.fraction,
    }
    choice["flat_in"] = model.decorrelate.variable if model.decorrelate and flat else None
    arguments: dict[str, Any] = {"cache": table.cache.out, "blueprint": blueprint, "choice": choice} | scores
    arguments["settings"] = model.model_dump(include=set(Training.model_fields) - {"threads"})
    modules = [(path.partition(":")[0], None) for path in blueprint["wrappers"]]
    modules += [
        (each["architecture"].partition(":")[0], each["import_from"]) for each in (blueprint, *blueprint["members"])
    ]
    running: dict[str, Any] = {"modules": modules, "threads": model.threads}

    if len(resolved.members) == 1 and "weights" not in model.model_fields_set:
        arguments["settings"]["weights"] = "none"  # the common spectrum would bring the other classes into its training

    def predicting(trainings: list[Job]) -> PlannedModel:
        own = {"files": table.files(feeds_others)} | scores | model.model_dump(include={"device", "memory_gb"})
        predictions = [
            jobs.add("predict", job.title, own | {"model": job.out}, [job, *table.jobs, *joined], **running)
            for job in trainings
        ]
        return PlannedModel(table, resolved, trainings, predictions)

    seed, after, trials, function = loaded.study.seed * 1000, [table.cache, *joined], [], None
    if model.tune:
        trials, function = plan_trials(name, model.tune, seed, arguments, after, jobs, **running), TRAIN_BEST
        arguments |= {"tune": model.tune, "trials": [job.out for job in trials]}
    training: dict[str, Any] = running | {"after": [*after, *trials], "processes": model.devices, "function": function}
    if model.start:
        arguments["start"], training["files"] = start_folder(model, loaded), start_files(model, loaded)
        if not model.fine_tune:
            own = {"name": name, "start": arguments["start"], "cache": table.cache.out}
            return predicting([jobs.add("train", name, own, [table.cache], training["files"], function=ADOPT)])
    trainings = [
        jobs.add("train", title, arguments | {"name": title, "seed": seed + number}, **training)
        for number, title in enumerate(run_titles(name, model))
    ]
    return replace(predicting(trainings), trials=predicting(trials) if model.tune and model.tune.evaluate else None)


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
