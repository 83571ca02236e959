"""The last job: put the current results where users look for them."""

import csv
import math
import os
import shutil
from pathlib import Path
from typing import Any

from jetloom.evaluation.metrics import FIELDS
from jetloom.files import read_json, whole, write_text
from jetloom.graphs.store import Stored
from jetloom.report.page import render

_MODEL_FILES = ("weights.safetensors", "model.json")


def publish(
    out: Path,
    study: dict[str, Any],
    cache: Path,
    models: dict[str, list[Path]],
    predictions: dict[str, list[Path]],
    evaluations: list[Path],
    figures: Path,
    missing_inputs: dict[str, list[str]],
) -> None:
    results = [read_json(path) for path in evaluations]
    described = {name: [read_json(folder / "model.json") for folder in folders] for name, folders in models.items()}
    names = [run["name"] for runs in described.values() for run in runs]

    _copy_models(out / "models", dict(zip(names, _flat(models), strict=True)))
    for stale in filter(Path.is_symlink, (out / "predictions").glob("*")):
        stale.unlink()
    for name, folder in zip(names, _flat(predictions), strict=True):
        _link(out / "predictions" / name, folder)
    _link(out / "cache", cache)
    shutil.copytree(figures, out / "plots", ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)
    _write_metrics(out / "metrics.csv", [row for result in results for row in result["metrics"]])
    about = Stored(cache / "test.parquet", "cache").metadata
    write_text(out / "report.html", render(study, about, results, described, missing_inputs, figures))


def _flat(by_model: dict[str, list[Path]]) -> list[Path]:
    return [folder for folders in by_model.values() for folder in folders]


def _link(path: Path, target: Path) -> None:
    with whole(path) as scratch:
        scratch.symlink_to(os.path.relpath(target, path.parent))


def _copy_models(out: Path, folders: dict[str, Path]) -> None:
    """Copies, so that a model outlives `work/`. One that has left the study stays: it may be the only copy."""
    for name, folder in folders.items():
        for file in _MODEL_FILES:
            with whole(out / name / file) as scratch:
                shutil.copyfile(folder / file, scratch)


def _write_metrics(path: Path, rows: list[dict[str, Any]]) -> None:
    with whole(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, FIELDS, lineterminator="\n")
        writer.writeheader()
        writer.writerows({key: _cell(value) for key, value in row.items()} for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.8g}" if math.isfinite(value) else ""
    return value
