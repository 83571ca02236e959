"""One evaluation job: from models' predictions to metrics, curves and distributions."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from jetloom.errors import JetloomError
from jetloom.evaluation.bootstrap import Jets
from jetloom.evaluation.discriminant import discriminant
from jetloom.evaluation.histograms import by_class
from jetloom.evaluation.metrics import Task, curves, rows
from jetloom.evaluation.performance import measure
from jetloom.files import write_json
from jetloom.graphs.store import Stored
from jetloom.ragged import Array
from jetloom.study.evaluations import Evaluation
from jetloom.study.expressions import parse
from jetloom.table import node_kind


@dataclass(frozen=True)
class _Chosen:
    """The rows of a split that an evaluation takes."""

    split: str
    rows: Array
    jets: Jets


def evaluate(
    out: Path, name: str, cache: Path, predictions: dict[str, list[Path]], settings: Evaluation, inputs: list[str]
) -> None:
    """`settings` has its defaults filled in. `predictions` has a folder for each seed of each model."""
    assert settings.signal is not None
    assert settings.baseline is not None
    stored = {split: Stored(cache / f"{split}.parquet", "cache") for split in ("validation", "test")}
    classes = stored["test"].metadata["classes"]
    signal = classes.index(settings.signal)
    validation, test = _choose(stored["validation"], settings), _choose(stored["test"], settings)
    if not (validation.jets.label == signal).any():  # samples for evaluation only take the training samples' cuts
        validation = _choose(stored["validation"], Evaluation())
    task = Task(classes, signal, settings.working_points, _effective(test.jets, len(classes)))
    if not (task.effective[signal] and task.backgrounds and (validation.jets.label == signal).any()):
        raise JetloomError(
            f"The evaluation {name!r} needs {settings.signal!r} jets in the validation and test splits, and others in "
            "the test split. Add events, or loosen its `select` and `samples`."
        )

    performances, histograms = {}, {}
    for model, folders in predictions.items():
        scores = [(_scores(folder, validation, settings), _scores(folder, test, settings)) for folder in folders]
        points = np.array(settings.working_points)
        performances[model] = measure(
            scores, validation.jets, test.jets, len(classes), signal, points, settings.bootstrap
        )
        histograms[model] = by_class(scores[0][1], test.jets.label, test.jets.weight, classes)
    baseline = performances[settings.baseline]
    metrics = [
        {"evaluation": name, "model": model, "signal": settings.signal} | row
        for model, performance in performances.items()
        for row in rows(task, performance, None if performance is baseline else baseline)
    ]
    results = {
        "name": name,
        "settings": settings.model_dump(),
        "jets": dict(zip(classes, np.bincount(test.jets.label, minlength=len(classes)).tolist(), strict=True)),
        "metrics": metrics,
        "curves": {model: curves(task, performance, baseline) for model, performance in performances.items()},
        "scores": histograms,
        "inputs": _input_histograms(stored["test"], test, inputs, classes),
    }
    write_json(out, results)


def _choose(stored: Stored, settings: Evaluation) -> _Chosen:
    cut, names = parse(settings.select or "true"), list(stored.metadata["samples"])
    samples = [names.index(name) for name in settings.samples or names]
    wanted = [cut.holds(chunk) & np.isin(chunk["sample"], samples) for chunk in stored.chunks(["sample", *cut.columns])]
    chosen = np.flatnonzero(np.concatenate(wanted))
    table = stored.read(["label", "weight", "event_id"]).take(chosen)
    return _Chosen(stored.metadata["split"], chosen, Jets(table["label"], table["weight"], table["event_id"]))


def _effective(jets: Jets, n_classes: int) -> Array:
    total, squares = (np.bincount(jets.label, jets.weight**power, n_classes) for power in (1, 2))
    effective: Array = np.maximum(total, 0) ** 2 / np.maximum(squares, 1e-300)
    return effective


def _scores(folder: Path, chosen: _Chosen, settings: Evaluation) -> Array:
    names = [str(settings.signal), *settings.fractions]
    table = Stored(folder / f"{chosen.split}.parquet", "predictions").read([f"p_{name}" for name in names])
    return discriminant({name: table[f"p_{name}"][chosen.rows] for name in names}, names[0], settings.fractions)


def _input_histograms(stored: Stored, chosen: _Chosen, inputs: list[str], classes: list[str]) -> dict[str, Any]:
    """From at most 32 row groups, spread over the file."""
    starts = np.cumsum([0, *stored.group_rows])
    group_of = np.searchsorted(starts, chosen.rows, side="right") - 1
    groups = np.unique(group_of)
    groups = groups[:: len(groups) // 32 + 1]
    read = np.concatenate([np.arange(starts[group], starts[group + 1]) for group in groups])
    table = stored.read([*inputs, "label", "weight"], groups.tolist()).keep(np.isin(read, chosen.rows))
    found = {}
    for name in inputs:
        jet = table.nodes[kind].row if (kind := node_kind(name)) else slice(None)
        found[name] = by_class(table[name], table["label"][jet], table["weight"][jet], classes)
    return found
