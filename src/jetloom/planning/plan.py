"""All the jobs of a study."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jetloom import shipped
from jetloom.files import write_text
from jetloom.planning.columns import catalogue_of
from jetloom.planning.evaluations import complete
from jetloom.planning.jobs import Job, Jobs
from jetloom.planning.models import KINEMATICS_ONLY, Resolved, resolve
from jetloom.planning.samples import plan_skims
from jetloom.study.load import Loaded
from jetloom.study.models import Model, Training
from jetloom.study.schema import Study

_TEMPLATES = Path(shipped.__file__).parent / "report"


@dataclass(frozen=True)
class Plan:
    jobs: Jobs
    report: Job

    def current(self) -> str:
        """A file that changes when the report should, for the outputs whose paths hold no fingerprint to depend on."""
        path = self.jobs.results / "work" / "current.txt"
        if not path.exists() or path.read_text(encoding="utf-8") != self.report.key:
            write_text(path, self.report.key)
        return str(path)


def plan_study(loaded: Loaded) -> Plan:
    study = loaded.study
    jobs = Jobs(Path("results") / study.name)
    skims = {name: plan_skims(name, loaded, jobs) for name in study.samples}
    catalogue = catalogue_of(loaded, {name: sample.columns for name, sample in skims.items()})
    columns = [name for name in catalogue.sources if name not in study.graphs.features]
    selection = study.graphs.selection(columns)

    samples = {
        name: {"skims": [job.out for job in skims[name].jobs]} | sample.model_dump(include={"cross_section", "split"})
        for name, sample in study.samples.items()
    }
    classifier = {"selection": selection, "classes": study.classes} | study.graphs.model_dump(
        include={"features", "split"}
    )
    arguments: dict[str, Any] = {
        "samples": samples,
        "columns": columns,
        "classifier": classifier,
        "reweight": study.graphs.reweight,
    }
    cache = jobs.add("cache", "jets", arguments, after=[job for sample in skims.values() for job in sample.jobs])

    shared = study.training.model_dump(exclude_unset=True)
    models = {name: Model(**shared | model.model_dump(exclude_unset=True)) for name, model in study.models.items()}
    models.setdefault("kinematics", KINEMATICS_ONLY)
    resolved = {name: resolve(name, model, loaded, catalogue, selection) for name, model in models.items()}
    trainings = {name: _trainings(name, model, resolved[name], study, cache, jobs) for name, model in models.items()}
    predictions = {
        name: [_prediction(job, models[name], cache, jobs) for job in runs] for name, runs in trainings.items()
    }

    inputs = list(dict.fromkeys(column for model in resolved.values() for column in model.blueprint["inputs"]))
    evaluations = []
    for name in study.evaluations:
        arguments = {"name": name, "cache": cache.out, "predictions": _folders(predictions), "inputs": inputs}
        arguments["settings"] = complete(name, loaded, catalogue, list(models))
        evaluations.append(jobs.add("evaluate", name, arguments, after=[cache, *_all(predictions)]))

    shown: dict[str, Any] = {"evaluations": [job.out for job in evaluations], "models": _folders(trainings)}
    figures = jobs.add("plot", "figures", shown, after=[*evaluations, *_all(trainings)])
    shown |= {"figures": figures.out, "cache": cache.out, "predictions": _folders(predictions)}
    shown |= {"study": study.model_dump(exclude_defaults=True) | {"size": study.size}}
    shown |= {"missing_inputs": {name: model.missing for name, model in resolved.items() if model.missing}}
    templates = [hashlib.sha256(path.read_bytes()).hexdigest() for path in sorted(_TEMPLATES.glob("page.[hc]*"))]
    used = [figures, cache, *evaluations, *_all(trainings), *_all(predictions)]
    return Plan(jobs, jobs.add("report", study.name, shown, after=used, also=templates))


def _trainings(name: str, model: Model, resolved: Resolved, study: Study, cache: Job, jobs: Jobs) -> list[Job]:
    blueprint = resolved.blueprint
    arguments = {
        "cache": cache.out,
        "blueprint": blueprint,
        "settings": model.model_dump(include=set(Training.model_fields) - {"threads"}),
    }
    code = jobs.code.digest(blueprint["architecture"].partition(":")[0], blueprint["import_from"])
    titles = [name, *(f"{name}.{number}" for number in range(2, model.seeds + 1))]
    running: dict[str, Any] = {"also": code, "threads": model.threads, "processes": model.devices}
    return [
        jobs.add("train", title, arguments | {"name": title, "seed": study.seed * 1000 + number}, [cache], **running)
        for number, title in enumerate(titles)
    ]


def _prediction(training: Job, model: Model, cache: Job, jobs: Jobs) -> Job:
    arguments = {"model": training.out, "cache": cache.out, "device": model.device, "memory_gb": model.memory_gb}
    return jobs.add("predict", training.title, arguments, after=[training, cache], threads=model.threads)


def _all(by_model: dict[str, list[Job]]) -> list[Job]:
    return [job for runs in by_model.values() for job in runs]


def _folders(by_model: dict[str, list[Job]]) -> dict[str, list[Path]]:
    return {name: [job.out for job in runs] for name, runs in by_model.items()}
