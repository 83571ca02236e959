"""Distributions by class, normalised to one, with the errors that their weights give."""

from typing import Any

import numpy as np

from jetloom.ragged import Array

_BINS = 40


def by_class(values: Array, labels: Array, weights: Array, classes: list[str]) -> dict[str, Any]:
    """`edges`, `log_x`, and each class's `fraction` and `error` in the bins. The outer bins hold the overflows."""
    values = values.astype(np.float64)
    edges, log_x = _edges(values)
    cell = np.searchsorted(edges[1:-1], values, side="right")
    found = {}
    for index, name in enumerate(classes):
        own = np.where(labels == index, weights, 0)
        if (total := own.sum()) > 0:
            fraction, variance = (np.bincount(cell, (own / total) ** power, len(edges) - 1) for power in (1, 2))
            found[name] = {"fraction": fraction.tolist(), "error": np.sqrt(variance).tolist()}
    return {"edges": edges.tolist(), "log_x": log_x, "classes": found}


def _edges(values: Array) -> tuple[Array, bool]:
    if not len(values):
        return np.array([0.0, 1.0]), False
    if (values == np.rint(values)).all() and np.ptp(values) <= _BINS:
        return np.arange(values.min() - 0.5, values.max() + 1), False
    low, high = np.quantile(values, [0.003, 0.997])
    if low > 0 and high > 10 * low:
        return np.geomspace(low, high, _BINS + 1), True
    return np.histogram_bin_edges(values, _BINS, (low, high)), False
