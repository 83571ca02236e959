"""Whether each flavour's predicted efficiencies are calibrated, and how near they are to the true ones, if known."""

import numpy as np

from jetloom.evaluation.analysis import Findings
from jetloom.evaluation.bootstrap import ratio
from jetloom.evaluation.context import Context
from jetloom.evaluation.metrics import ENOUGH_SURVIVORS, band, estimate
from jetloom.evaluation.tagging import TaggingOptions, bin_columns, efficiencies, first_bin
from jetloom.ragged import Array

METRICS = ("bin_cross_entropy", "efficiency_ratio", "efficiency_error")
Options = TaggingOptions
_TRUE, _BINS = "node_truth_efficiency", 8


def analyse(context: Context, options: Options) -> Findings:
    known = [_TRUE] if _TRUE in context.test.stored.names else []
    jets, point = context.test.table(["node_flavour", "node_label", *known]).nodes["node"], options.point(context)
    flavours, tagged = context.test.stored.metadata["flavours"], jets["label"] >= first_bin(context, point)
    flavour, metrics, curves = jets["flavour"].astype(np.int64), [], {}

    def mean(values: Array, cell: Array, size: int) -> Array:
        sums = (context.test.jets.tally(context.replicas, cell, size, own, jets.row) for own in (values, 1.0))
        return ratio(*sums)

    def by_flavour(seeds: list[Array]) -> Array:
        return np.stack([mean(own, flavour, len(flavours)) for own in seeds], axis=1)

    few = np.bincount(flavour, tagged, len(flavours)) < ENOUGH_SURVIVORS
    for model, seeds in efficiencies(context, point).items():
        found = {"efficiency_ratio": ratio(by_flavour(seeds), by_flavour([tagged]))}
        if known:
            found["efficiency_error"] = by_flavour([np.abs(own / jets["truth_efficiency"] - 1) for own in seeds])
        for metric, values in found.items():
            about = {"model": model, "metric": metric, "working_point": point}
            metrics += [about | {"bin": name} | estimate(values[..., at], few[at]) for at, name in enumerate(flavours)]
        surprises = [mean(own, 0 * flavour, 1)[:, 0] for own in _surprises(context, model, jets["label"])]
        metrics.append({"model": model, "metric": "bin_cross_entropy"} | estimate(np.stack(surprises, axis=1)))
        cell = flavour * _BINS + _quantile_bins(seeds[0], flavour)
        x, y = (
            band(mean(own, cell, len(flavours) * _BINS).reshape(-1, 1, len(flavours), _BINS))
            for own in (seeds[0], tagged)
        )
        curves[model] = {"predicted": x[0], "tagged": y[0], "error": y[1]}
    return Findings(metrics, {"flavours": flavours, "curves": curves, "point": point})


def _surprises(context: Context, model: str, label: Array) -> list[Array]:
    """For each seed, minus the logarithm of the probability of each jet's own bin."""
    columns = bin_columns(context)
    tables = [np.array([table[name] for name in columns]) for table in context.test.predictions(model, columns)]
    return [-np.log(np.maximum(table[label, np.arange(len(label))], 1e-30)) for table in tables]


def _quantile_bins(values: Array, group: Array) -> Array:
    place = np.zeros(len(values), np.int64)
    for own in (group == number for number in np.unique(group)):
        place[own] = np.searchsorted(np.quantile(values[own], np.arange(1, _BINS) / _BINS), values[own])
    return place
