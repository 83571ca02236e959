"""The classes that a table's stored or computed labels allow."""

from collections.abc import Iterator

import numpy as np

from jetloom.study.recipes import is_truth
from jetloom.table import Table

_H, _B = "GhostHBosonsCount", "GhostBHadronsFinalCount"
_MOST_VALUES = 20


def class_sets(table: Table) -> Iterator[dict[str, str]]:
    """Sets of exclusive classes, the likeliest to be wanted first, each with its signal first."""
    names = table.scalars.keys()
    if {_H, _B} <= names:
        yield {"hbb": f"{_H} == 1", "qcd_bb": f"{_H} == 0 and {_B} == 2", "qcd": f"{_H} == 0 and {_B} != 2"}
    for name in ("HadronConeExclTruthLabelID", "hadronFlavour"):
        if name in names:
            yield {"b": f"{name} == 5", "c": f"{name} == 4", "light": f"{name} == 0"}
    if "is_signal_new" in names:
        yield {"top": "is_signal_new == 1", "qcd": "is_signal_new == 0"}
    if {"jet_label", "jet_sdmass"} <= names:  # JetClass II
        yield {"two_prong": "jet_label < 15", "more_prongs": "15 <= jet_label < 161", "qcd": "jet_label >= 161"}
    if flags := sorted((name for name in names if name.startswith("label_")), key=lambda name: name == "label_QCD"):
        yield {name.removeprefix("label_"): f"{name} == 1" for name in flags}
    if _B in names:
        yield {"with_b": f"{_B} > 0", "without_b": f"{_B} == 0"}
    for name in label_columns(table):
        values = np.unique(table[name]).astype(int)
        if 2 <= len(values) <= _MOST_VALUES:
            yield {f"{name}_{value}".replace("-", "m"): f"{name} == {value}" for value in values[::-1]}


def label_columns(table: Table) -> list[str]:
    whole = [name for name, values in table.scalars.items() if values.dtype.kind in "biu"]
    return [name for name in whole if is_truth(name) and not name.endswith("Idx")]
