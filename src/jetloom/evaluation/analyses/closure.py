"""Pairs of jets that are both tagged, against the same pairs weighted by each model's two efficiencies.

A pair is the two hardest jets of a large-R jet or, in a table without `parent_index`, of an event.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat

from jetloom.evaluation.analysis import Findings
from jetloom.evaluation.bootstrap import ratio
from jetloom.evaluation.context import Context
from jetloom.evaluation.metrics import ENOUGH_SURVIVORS, band, estimate
from jetloom.evaluation.tagging import DIRECT, TaggingOptions, efficiencies, first_bin
from jetloom.physics.kinematics import cartesian, polar, wrap
from jetloom.ragged import Array, Ragged

METRICS = ("closure_chi2", "closure_ratio", "non_closure", "sample_gain")
_BINS, _LEAST_EXPECTED = 10, 5


class Options(TaggingOptions):
    small_dr: PositiveFloat = Field(default=0.3, description="Pairs nearer than this get figures of their own.")


@dataclass(frozen=True)
class _Pairs:
    event: Array
    one: Array
    other: Array
    kind: Array  # a place in the list of flavour pairs
    variables: dict[str, Array]


def analyse(context: Context, options: Options) -> Findings:
    wanted = [
        f"node_{name}" for name in ("pt", "eta", "phi", "mass", "flavour", "label", "parent_index", "parent_mass")
    ]
    jets = context.test.table([name for name in wanted if name in context.test.stored.names]).nodes["node"]
    flavours, point = context.test.stored.metadata["flavours"], options.point(context)
    kinds = [f"{a}, {b}" for a, b in combinations_with_replacement(flavours, 2)]
    pairs, tagged = _leading_pairs(jets, len(flavours)), jets["label"] >= first_bin(context, point)
    direct = (tagged[pairs.one] & tagged[pairs.other]).astype(np.float64)
    weighted = {
        model: [own[pairs.one] * own[pairs.other] for own in seeds]
        for model, seeds in efficiencies(context, point).items()
    }

    metrics, histograms = [], dict[str, Any]()
    for variable, values in pairs.variables.items() if len(direct) else ():
        edges = np.histogram_bin_edges(values, _BINS, tuple(np.quantile(values, [0.005, 0.98])))
        cell = pairs.kind * _BINS + np.searchsorted(edges[1:-1], values)
        tally = _Tally(context, pairs.event, cell, (len(kinds), _BINS))
        seen = tally([direct])
        histograms[variable] = {"edges": edges, DIRECT: (seen[0, 0], np.sqrt(tally.squares([direct])[0])), "models": {}}
        for model, seeds in weighted.items():
            chi2, ndf = _chi2(tally, seen, seeds)
            histograms[variable]["models"][model] = {
                "band": band(tally(seeds)),
                "chi2": chi2[0].mean(axis=0),
                "ndf": ndf,
            }
            row = estimate(ratio(chi2.sum(axis=2), ndf.sum()), ndf.sum() < 3)
            metrics.append({"model": model, "metric": "closure_chi2", "bin": variable} | row)
    regions = {"all dR": np.ones(len(direct), bool), "small dR": pairs.variables["dR"] < options.small_dr}
    for model, seeds in weighted.items():
        metrics += [{"model": model} | row for row in _yields(context, pairs, regions, kinds, direct, seeds)]
    data = {"kinds": kinds, "histograms": histograms, "point": point, "of_parents": "parent_mass" in jets}
    return Findings([row | {"working_point": point} for row in metrics], data)


def _leading_pairs(jets: Ragged, n_flavours: int) -> _Pairs:
    parent = jets.row << 16 | jets.columns.get("parent_index", 0)
    order = np.lexsort([-jets["pt"], parent])
    first = np.diff(parent[order], prepend=-1) != 0
    starts = np.flatnonzero(first[:-1] & ~first[1:])
    one, other = order[starts], order[starts + 1]
    if "parent_mass" in jets:
        mass = jets["parent_mass"][one]
    else:
        momenta = cartesian(jets["pt"], jets["eta"], jets["phi"], jets["mass"])
        mass = polar(*(values[one] + values[other] for values in momenta))["mass"]
    apart = np.hypot(jets["eta"][one] - jets["eta"][other], wrap(jets["phi"][one] - jets["phi"][other]))
    kinds = np.zeros((n_flavours, n_flavours), np.int64)
    kinds[np.triu_indices(n_flavours)] = np.arange(n_flavours * (n_flavours + 1) // 2)
    kind = np.maximum(kinds, kinds.T)[jets["flavour"][one], jets["flavour"][other]]
    return _Pairs(jets.row[one], one, other, kind, {"mass": mass, "dR": apart})


@dataclass(frozen=True)
class _Tally:
    context: Context
    event: Array
    cell: Array
    shape: tuple[int, ...]

    def __call__(self, seeds: list[Array]) -> Array:
        """[replicas, seeds, *shape]"""
        events, size = self.context.test.jets, int(np.prod(self.shape))
        sums = [events.tally(self.context.replicas, self.cell, size, own, self.event) for own in seeds]
        return np.stack(sums, axis=1).reshape(-1, len(seeds), *self.shape)

    def squares(self, seeds: list[Array]) -> Array:
        """[seeds, *shape], with the events' weights squared."""
        events, size = self.context.test.jets, int(np.prod(self.shape))
        sums = [events.tally(range(1), self.cell, size, own * events.weight[self.event], self.event) for own in seeds]
        return np.reshape(sums, (len(seeds), *self.shape))


def _chi2(tally: _Tally, seen: Array, seeds: list[Array]) -> tuple[Array, Array]:
    """[replicas, seeds, kinds] and the number of bins [kinds]. Given the events, the variance of direct tagging is the
    sum of w^2 p (1 - p). Bins that expect under five tagged pairs are left out."""
    expected, variance = tally(seeds), tally.squares([own * (1 - own) for own in seeds])
    used = (ratio(expected[0] ** 2, tally.squares(seeds)) >= _LEAST_EXPECTED).all(axis=0) & (variance > 0).all(axis=0)
    chi2 = np.where(used, ratio((seen - expected) ** 2, variance), 0).sum(axis=3)
    # A resampling adds its own noise, one unit a bin, to the sample's.
    chi2[1:] += chi2[0] - chi2[1:].mean(axis=0)
    return chi2, used.sum(axis=1)


def _yields(
    context: Context, pairs: _Pairs, regions: dict[str, Array], kinds: list[str], direct: Array, seeds: list[Array]
) -> Iterator[dict[str, Any]]:
    for name, inside in regions.items():
        tally = _Tally(context, pairs.event, np.where(inside, 0, -1), (1,))
        closure, few = ratio(tally(seeds), tally([direct]))[..., 0], direct[inside].sum() < ENOUGH_SURVIVORS
        yield {"metric": "closure_ratio", "bin": name} | estimate(closure, few)
        yield {"metric": "non_closure", "bin": name} | estimate(np.abs(closure - 1), few)
    tally, weight = _Tally(context, pairs.event, pairs.kind, (len(kinds),)), context.test.jets.weight[pairs.event]
    # The effective sample of the weighted pairs over that which direct tagging would expect: sum w^2 p / sum (w p)^2.
    gains = ratio(tally([weight * own for own in seeds]), tally([weight * own**2 for own in seeds]))
    for index, name in enumerate(kinds):
        yield {"metric": "sample_gain", "bin": name} | estimate(gains[..., index])
