"""What keeping only a jet's first constituents does to its pT and mass, and to the mass of the two leading jets."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PositiveInt

from jetloom.evaluation.analysis import AnalysisOptions, Findings, Offer
from jetloom.evaluation.bootstrap import Jets, ratio
from jetloom.evaluation.context import Context
from jetloom.evaluation.metrics import estimate
from jetloom.physics.kinematics import cartesian, polar
from jetloom.ragged import Array
from jetloom.study.base import OneOrMore
from jetloom.table import Table

METRICS = ("pt_kept", "mass_kept", "dijet_mass_kept")
_VECTOR = ("pt", "eta", "phi", "mass")
_PARTS = tuple(f"part_{name}" for name in _VECTOR)
_BINS = 40


class Options(AnalysisOptions):
    limits: Annotated[list[PositiveInt], OneOrMore] = Field(default=[10, 20, 50, 100, 150], min_length=1, max_length=20)

    def check(self, offer: Offer) -> None:
        super().check(offer)
        for column in _PARTS:
            offer.expression(column, "part")


def analyse(context: Context, options: Options) -> Findings:
    """The mean of each quantity with a limit over its mean with all constituents. The rows' `model` is the class."""
    limits, jets = sorted(set(options.limits)), context.test.jets
    vectors = np.concatenate([summed(chunk, limits) for chunk in context.test.chunks([*_VECTOR, *_PARTS])], axis=2)
    first, second = leading_pairs(context.test.table(["file_id", "entry", "jet_index"]))
    same = jets.label[first] == jets.label[second]
    first, second = first[same], second[same]
    single, dijet = polar(*vectors), polar(*(vectors[:, :, first] + vectors[:, :, second]))["mass"]
    events = replace(jets.keep(first), weight=context.test.values("weight")[first])

    metrics = []
    for metric, values, own in zip(METRICS, (single["pt"], single["mass"], dijet), (jets, jets, events), strict=True):
        for index in np.unique(own.label):
            kept = _kept(values[:, own.label == index], own.keep(own.label == index), context.replicas)
            for limit, shares in zip(limits, kept.T, strict=True):
                at = {"model": context.classes[index], "metric": metric, "bin": f"first {limit}"}
                metrics.append(at | estimate(shares[:, None]))

    signal = events.label == context.signal
    highest = np.quantile(dijet[0, signal], 0.99) if signal.any() else 1.0
    edges = np.linspace(0, 1.3 * highest, _BINS + 1)
    spectra: list[Any] = [np.histogram(mass, edges, weights=events.weight[signal])[0] for mass in dijet[:, signal]]
    return Findings(metrics, {"limits": limits, "edges": edges, "spectra": ratio(np.array(spectra), spectra[0].sum())})


def summed(table: Table, limits: list[int]) -> Array:
    """[px py pz E, 1 + limits, jets]: the jet's own four-momentum, then the sums of its first constituents."""
    parts = table.nodes["part"]
    components, place = cartesian(*(parts[name] for name in _VECTOR)), parts.place
    sums = [[parts.sum(component * (place < limit)) for component in components] for limit in limits]
    return np.array([cartesian(*(table[name] for name in _VECTOR)), *sums]).swapaxes(0, 1)


def leading_pairs(table: Table) -> tuple[Array, Array]:
    """The rows of jets 0 and 1, in the events that have both."""
    order = np.lexsort([table[name] for name in ("jet_index", "entry", "file_id")])
    first, second = order[:-1], order[1:]
    same = (table["entry"][first] == table["entry"][second]) & (table["file_id"][first] == table["file_id"][second])
    both = same & (table["jet_index"][first] == 0) & (table["jet_index"][second] == 1)
    return first[both], second[both]


def _kept(values: Array, jets: Jets, replicas: range) -> Array:
    """[replicas, limits], from `values` [1 + limits, jets]."""
    totals = np.array([values @ jets.resampled(replica) for replica in replicas])
    return ratio(totals[:, 1:], totals[:, :1])
