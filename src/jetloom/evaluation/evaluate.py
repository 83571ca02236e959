"""One evaluation job: from models' predictions to metrics, curves and distributions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from jetloom.evaluation.context import Chosen, Context, Scene
from jetloom.evaluation.discriminant import model_fractions
from jetloom.evaluation.histograms import by_class
from jetloom.evaluation.metrics import curves, rows
from jetloom.evaluation.performance import Performance
from jetloom.files import write_json
from jetloom.table import node_kind

_MOST_INPUTS = 40  # that are shown


def evaluate(out: Path, scene: Scene, inputs: list[str]) -> None:
    context, settings = Context(scene, out.parent), scene.settings
    task, test, classes = context.task, context.test, context.classes
    performances = {model: context.performance(model) for model in scene.models}
    baseline = performances[str(settings.baseline)]
    metrics = [
        {"evaluation": scene.name, "model": model, "signal": settings.signal} | row
        for model, performance in performances.items()
        for row in rows(task, performance, None if performance is baseline else baseline)
    ]
    results = {
        "name": scene.name,
        "settings": settings.model_dump(),
        "jets": dict(zip(classes, np.bincount(test.jets.label, minlength=len(classes)).tolist(), strict=True)),
        "metrics": metrics,
        "cuts": [cut for model, performance in performances.items() for cut in _cuts(context, model, performance)],
        "curves": {model: curves(task, performance, baseline) for model, performance in performances.items()},
        "scores": {
            model: by_class(test.scores(model)[0], test.jets.label, test.jets.weight, classes) for model in scene.models
        },
        "inputs": _input_histograms(test, inputs[:_MOST_INPUTS], classes),
    }
    write_json(out, results)


def _cuts(context: Context, model: str, performance: Performance) -> Iterator[dict[str, Any]]:
    """Each seed's own, with the formula that they are cuts on."""
    runs, settings, formula = context.models[model], context.settings, "score"
    if "score" not in context.test.predicted(model)[0].names:
        signal, shares = model_fractions(runs.members, str(settings.signal), settings.fractions)
        formula = f"log(p_{signal} / ({' + '.join(f'{share:.8g} * p_{name}' for name, share in shares.items())}))"
    for description, cuts in zip(runs.descriptions, performance.cut[0, :, 0].tolist(), strict=True):
        for point, cut in zip(settings.working_points, cuts, strict=True):
            yield {"model": description["name"], "working_point": point, "discriminant": formula, "cut": cut}


def _input_histograms(chosen: Chosen, inputs: list[str], classes: list[str]) -> dict[str, Any]:
    """From at most 32 row groups, spread over the file."""
    stored = chosen.stored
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
