"""Make one small file of each stored format: `python tests/data/make_golden.py`.

Files of a released version stay as they are, since they show that it can still be read.
"""

import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

import torch

sys.path.insert(0, "tests")
from deployed import study_of, train_study
from helpers import FLAVOURS, pythia_settings

from jetloom.deploy.export import export
from jetloom.deploy.model import Model
from jetloom.simulate.toy import simulate
from jetloom.study.detector import Detector
from jetloom.training.checkpoint import Checkpoint, Checkpoints
from jetloom.training.group import joined

GOLDEN, CPU = Path("tests/data/golden").absolute(), torch.device("cpu")
DIPS = {"architecture": "dips", "options": {"phi": [4], "f": [4]}, "batch_size": 8}
DIPS |= {
    "inputs": ["pt", "track_d0_significance"],
    "tune": {"trials": 1, "search": {"learning_rate": {"low": 0.01, "high": 0.1}}},
}

with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    simulate(Path("toy.root"), pythia_settings("ttbar"), 10, 1, Detector())
    graphs = {"constituents": False, "reweight": [], "split": {"validation": 0.3, "test": 0.3}}
    classes = {name: FLAVOURS[name] for name in ("b", "light")}
    results = train_study(Path(), study_of("toy.root", {"dips": DIPS}, graphs=graphs, classes=classes))
    shutil.copytree(results / "models" / "dips", GOLDEN / "model", dirs_exist_ok=True)
    export(Model(GOLDEN / "model"), GOLDEN / "model.onnx")
    for name, path in {
        "toy.root": Path("toy.root"),
        "skim.parquet": next(results.glob("work/skim/*/skim.parquet")),
        "cache.parquet": results / "cache" / "test.parquet",
        "predictions.parquet": results / "predictions" / "dips" / "test.parquet",
        "trial.json": next(results.glob("work/trial/*/trial.json")),
    }.items():
        shutil.copyfile(path, GOLDEN / name)
    with joined(CPU) as group:
        checkpoint = Checkpoint({"model": {"weight": torch.arange(3.0)}}, {"epoch": 2})
        Checkpoints(GOLDEN / "checkpoint", "golden", group, CPU).save(checkpoint)
