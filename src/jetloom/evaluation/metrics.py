"""From performances to the rows of metrics.csv and to ROC curves."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from jetloom.evaluation.bootstrap import error_of
from jetloom.evaluation.performance import CURVE, Performance
from jetloom.ragged import Array

FIELDS = ("evaluation", "model", "metric", "signal", "background", "working_point", "value", "error", "spread", "note")
ENOUGH_SURVIVORS = 25
LIMIT, UNDECIDED = "lower limit at 95% CL", "undecided"
_POISSON_95 = -np.log(0.05)  # the most that can be expected, when none is seen


@dataclass(frozen=True)
class Task:
    """`effective` is each class's effective number of test jets."""

    classes: list[str]
    signal: int
    working_points: list[float]
    effective: Array

    @property
    def backgrounds(self) -> list[tuple[int, str]]:
        return [
            (index, name) for index, name in enumerate(self.classes) if index != self.signal and self.effective[index]
        ]


def _inverse(values: Array) -> Array:
    inverse: Array = 1 / np.where(values > 0, values, np.nan)
    return inverse


def _estimate(values: Array) -> dict[str, Any]:
    """The mean over seeds of `values` [replicas, seeds], its error, and the seeds' standard deviation."""
    mean = values.mean(axis=1)
    spread = {"spread": float(values[0].std(ddof=1))} if values.shape[1] > 1 else {}
    return {"value": float(mean[0]), "error": float(error_of(mean))} | spread


def _rejection(efficiency: Array) -> tuple[Array, Array]:
    """One over the seeds' mean efficiency [replicas, seeds, ...], and its error: the efficiency's relative one.

    The rejections of the replicas themselves would be infinite wherever one has no survivor.
    """
    mean = efficiency.mean(axis=1)
    return _inverse(mean[0]), error_of(mean) * _inverse(mean[0]) ** 2


def _ratio(efficiency: Array, reference: Array) -> tuple[Array, Array]:
    """Rejection over the reference's, with the error of the paired difference of their relative changes."""
    own, other = efficiency.mean(axis=1), reference.mean(axis=1)
    ratio = _inverse(own[0]) / _inverse(other[0])
    return ratio, ratio * error_of(other * _inverse(other[0]) - own * _inverse(own[0]))


def rows(task: Task, model: Performance, baseline: Performance | None) -> Iterator[dict[str, Any]]:
    for index, name in task.backgrounds:
        areas = {"auc": model.auc[:, :, index, 0]}
        if baseline:
            areas["auc_gain"] = areas["auc"] - baseline.auc[:, :, index, 0].mean(axis=1, keepdims=True)
        for metric, values in areas.items():
            row: dict[str, Any] = {"metric": metric, "background": name} | _estimate(values)
            if task.effective[[task.signal, index]].min() < ENOUGH_SURVIVORS:
                # Resamplings of a handful of events can all agree, which is no sign of precision.
                row |= {"note": UNDECIDED, "error": row["error"] if row["error"] > 1e-9 else np.nan}
            yield row
    for point, efficiency in enumerate(task.working_points):
        at = {"working_point": efficiency}
        yield at | {"metric": "cut"} | _estimate(model.cut[:, :, 0, point])
        yield at | {"metric": "efficiency"} | _estimate(model.efficiency[:, :, task.signal, point])
        for index, name in task.backgrounds:
            for row in _rejection_rows(model, baseline, index, point, task.effective[index]):
                yield at | {"background": name} | row


def _rejection_rows(
    model: Performance, baseline: Performance | None, index: int, point: int, effective: float
) -> Iterator[dict[str, Any]]:
    efficiency = model.efficiency[:, :, index, point]
    value, error = map(float, _rejection(efficiency))
    if np.isnan(value):
        yield {"metric": "rejection", "value": max(float(effective / _POISSON_95), 1.0), "note": LIMIT}
        return
    row = {"metric": "rejection", "value": value, "error": error}
    yield row | ({"spread": float(efficiency[0].std(ddof=1)) * value**2} if efficiency.shape[1] > 1 else {})
    if baseline and baseline.efficiency[0, :, index, point].mean() > 0:
        ratio, error = map(float, _ratio(efficiency, baseline.efficiency[:, :, index, point]))
        few = min(each.survivors[:, index, point].mean() for each in (model, baseline)) < ENOUGH_SURVIVORS
        yield {"metric": "rejection_ratio", "value": ratio, "error": error} | ({"note": UNDECIDED} if few else {})


def curves(task: Task, model: Performance, baseline: Performance) -> dict[str, dict[str, list[float]]]:
    """For each background, the rejection along CURVE and its ratio to the baseline's; NaN where no jet survives."""
    found = {}
    for index, name in task.backgrounds:
        values = (*_rejection(model.curve[:, :, index]), *_ratio(model.curve[:, :, index], baseline.curve[:, :, index]))
        named = dict(zip(("rejection", "error", "ratio", "ratio_error"), values, strict=True))
        named |= {"efficiency": CURVE, "survivors": model.curve_survivors[:, index].mean(axis=0)}
        found[name] = {key: array.tolist() for key, array in named.items()}
    return found
