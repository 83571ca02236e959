"""How well each track's origin is told: the confusion matrix, and each origin's AUC against all the others."""

import numpy as np

from jetloom.evaluation.analysis import Findings
from jetloom.evaluation.bootstrap import ratio
from jetloom.evaluation.context import Context
from jetloom.evaluation.metrics import ENOUGH_SURVIVORS, estimate
from jetloom.evaluation.roc import binned_area
from jetloom.evaluation.tracks import TrackOptions, predicted_tracks
from jetloom.physics.origins import Origin
from jetloom.ragged import Array, Ragged

METRICS = ("origin_auc", "origin_auc_mean", "origin_auc_weighted")
_EDGES = 1 / (1 + np.exp(-np.linspace(-12, 8, 200)))  # of probability, even in the logit; tracks in one bin tie


class Options(TrackOptions):
    tasks = ("origin",)


def analyse(context: Context, options: Options) -> Findings:
    true, jets, size = context.test.table(["track_origin"]).nodes["track"], context.test.jets, len(Origin)
    origin, metrics, matrices = true["origin"].astype(np.int64), [], {}
    present = np.flatnonzero(np.bincount(origin[origin >= 0], minlength=size) >= ENOUGH_SURVIVORS).tolist()
    totals = jets.tally(context.replicas, origin, size, of=true.row)[:, None, present]
    for model in options.models if len(present) > 1 else ():
        areas, confusion = [], np.zeros(size * size)
        for probabilities, predicted in predicted_tracks(context, model, with_vertices=False):
            areas.append([_area(context, true, code, probabilities[code]) for code in present])
            confusion += jets.tally(range(1), origin * size + predicted["origin"], size * size, of=true.row)[0]
        auc: Array = np.array(areas).transpose(2, 0, 1)
        matrix = confusion.reshape(size, size)[present]
        matrices[model] = ratio(matrix, matrix.sum(axis=1, keepdims=True))
        found = [{"metric": "origin_auc_mean"} | estimate(auc.mean(axis=2))]
        found.append({"metric": "origin_auc_weighted"} | estimate((auc * totals).sum(axis=2) / totals.sum(axis=2)))
        found += [
            {"metric": "origin_auc", "bin": Origin(code).name} | estimate(auc[..., at])
            for at, code in enumerate(present)
        ]
        metrics += [{"model": model} | row for row in found]
    names = {"true": [Origin(code).name for code in present], "predicted": [each.name for each in Origin]}
    return Findings(metrics, names | {"matrices": matrices})


def _area(context: Context, true: Ragged, code: int, probability: Array) -> Array:
    """[replicas]"""
    bins = len(_EDGES) + 1
    cell = np.where(true["origin"] >= 0, (true["origin"] == code) * bins + np.searchsorted(_EDGES, probability), -1)
    others, own = np.split(context.test.jets.tally(context.replicas, cell, 2 * bins, of=true.row), 2, axis=1)
    return binned_area(own, others)
