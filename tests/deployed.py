"""Small trained models, for the tests of predicting, exporting and serving."""

import contextlib
import pkgutil
from pathlib import Path

import torch
import yaml
from helpers import FLAVOURS
from pydantic import validate_call

from jetloom.files import read_json
from jetloom.models.mlp import MLP
from jetloom.planning.plan import plan_study
from jetloom.report.publish import publish_models
from jetloom.study.load import load_study

GN1 = {"architecture": "gn1", "options": {"initialiser": [16], "layers": 1, "head_width": 8}}
MODELS = {
    "ip3d": {"architecture": "ip_likelihood", "inputs": ["track_d0_significance"]},
    "gn1": GN1 | {"extra_inputs": "n_displaced", "epochs": 3},
    "stacked": {"architecture": "mlp", "inputs": ["pt", "lead"], "scores": ["ip3d"]},
}


class Unfaithful(MLP):
    def forward(self, batch):
        return {"jet": super().forward(batch)["jet"] * (1.1 if torch.compiler.is_exporting() else 1)}


def study_of(file, models, **changes):
    features = {"n_displaced": "count(track_d0_significance > 3)", "lead": "sum(track_pt) / pt"}
    graphs = {"features": features, "select": "pt > 25 and abs(eta) < 2.5 and HadronConeExclTruthLabelID != 15"}
    study = {"samples": {"ttbar": {"files": str(file)}}, "graphs": graphs, "classes": FLAVOURS, "models": models}
    training = {"epochs": 1, "batch_size": 100, "learning_rate": 5e-3, "device": "cpu"}
    return study | {"training": training, "evaluations": {"test": {"bootstrap": 20}}} | changes


def planned(study):
    """In the current folder."""
    Path("study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    return plan_study(load_study([Path("study.yaml")]))


def run_jobs(plan, stages):
    for job in plan.jobs.by_key.values():
        if job.stage in stages and not all(Path(path).exists() for path in job.outputs):
            job.folder.mkdir(parents=True, exist_ok=True)
            validate_call(pkgutil.resolve_name(job.call["function"]))(**job.call["arguments"])


def train_study(folder, study):
    """All but the figures and the page, which take the longest. `predictions` has those of each model's first seed."""
    with contextlib.chdir(folder):
        plan = planned(study)
        run_jobs(plan, {job.stage for job in plan.jobs.by_key.values()} - {"plot", "report"})
        shown, out = plan.report.call["arguments"], plan.jobs.results.absolute()
        models = {name: list(map(Path, folders)) for name, folders in shown["models"].items()}
        publish_models(out / "models", shown["study"], models, [read_json(Path(path)) for path in shown["evaluations"]])
        links = {f"predictions/{name}": each[0] for name, each in shown["predictions"].items()}
        for name, target in (links | {"cache": shown["tables"]["jets"]}).items():
            (out / name).parent.mkdir(exist_ok=True)
            (out / name).symlink_to(Path(target).absolute())
    return out
