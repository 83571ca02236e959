"""A trained model's signature, with the names and units of its columns."""

import re

from jetloom.deploy.scoring import column_names
from jetloom.deploy.signature import JETS, NODES, Port, Signature
from jetloom.nn import Prediction
from jetloom.ragged import Array
from jetloom.table import node_kind
from jetloom.training.saved import Blueprint

# By a column's name, without its kind of node. The unit of any other, such as a study's own feature, is not known.
_UNITS = {
    "GeV": r"(\w+_hadron_|parent_)?(pt|mass|energy|p[xyz])",
    "1/GeV": r"qoverp(_error)?",
    "ln(GeV)": r"log_(pt|energy)",
    "mm": r"(d0|z0|z0_sin_theta)(_error)?",
    "rad": r"(\w+_hadron_|parent_)?(d?phi|theta)(_error)?",
    "1": r"(\w+_hadron_|parent_)?d?eta|(log_)?dr|n_\w+|\w+_(significance|fraction)|charge|lepton_id|logp_\w+",
}


def unit_of(column: str) -> str:
    """
    >>> unit_of("track_d0_error"), unit_of("pt"), unit_of("part_log_pt_fraction"), unit_of("mine")
    ('mm', 'GeV', '1', 'unknown')
    """
    name = column.partition("_")[2] if node_kind(column) else column
    return next((unit for unit, pattern in _UNITS.items() if re.fullmatch(pattern, name)), "unknown")


def output_name(key: str) -> str:
    """Of the tensor for a network's output."""
    return {"jet": "probabilities", "node": "node_probabilities"}.get(key, key)


def signature_of(blueprint: Blueprint, predictions: dict[str, Prediction], example: dict[str, Array]) -> Signature:
    """`example` has the network's outputs for any jets."""
    columns, inputs, outputs = list(dict.fromkeys(blueprint.columns)), [], []
    if names := [name for name in columns if node_kind(name)]:
        inputs.append(Port("nodes", [JETS, NODES, len(names)], names, list(map(unit_of, names))))
        inputs.append(Port("mask", [JETS, NODES], datatype="BOOL"))
    if names := [name for name in columns if not node_kind(name)]:
        inputs.append(Port("jets", [JETS, len(names)], names, list(map(unit_of, names))))
    for key, prediction in predictions.items():
        names = column_names(prediction, example[key], blueprint)
        outputs += [Port(f"{key}_pairs", [JETS, NODES, NODES])] if prediction.per == "pair" else []
        outputs.append(Port(output_name(key), [JETS, *[NODES] * (prediction.per != "jet"), len(names)], names))
    return Signature(inputs, outputs)
