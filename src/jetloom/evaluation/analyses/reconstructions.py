"""What autoencoders make of parts of their input, against what they were given."""

import re
from typing import Any

import numpy as np

from jetloom.errors import JetloomError
from jetloom.evaluation.analyses import permutation
from jetloom.evaluation.analysis import Findings
from jetloom.evaluation.context import Context
from jetloom.ragged import Array
from jetloom.table import node_kind

METRICS = ()
Options = permutation.Options
_BINS, _LEAST_JETS, _PARTS = 12, 5, 4


def analyse(context: Context, options: Options) -> Findings:
    found, label = dict[str, Any](), context.test.jets.label
    for model in options.models:
        names = context.test.predicted(model)[0].names
        parts = [name.removeprefix("original_") for name in names if name.startswith("original_")]
        if not parts:
            raise JetloomError(f"{model!r} is no autoencoder. Remove it from the `models` of `reconstructions`.")
        parts = parts[-_PARTS - 1 :]  # those of the nodes, and the last of the jet's own
        table = context.test.predictions(
            model, [f"{side}_{part}" for side in ("original", "reconstructed") for part in parts]
        )[0]
        inputs, found[model] = context.models[model].descriptions[0]["blueprint"]["inputs"], {}
        for part in parts:
            given, made = table[f"original_{part}"], table[f"reconstructed_{part}"]
            edges = np.histogram_bin_edges(given, _BINS, tuple(np.quantile(given, [0.005, 0.995])))
            found[model][_title(part, inputs)] = {
                context.classes[index]: _profile(given[label == index], made[label == index], edges)
                for index in np.unique(label)
            }
    return Findings(data=found)


def _title(part: str, inputs: list[str]) -> str:
    """In words, for the parts that the shipped autoencoders name.

    >>> _title("jet1", ["pt", "part_x", "mass"]), _title("mean0", ["pt", "part_x"]), _title("pooled2", [])
    ('mass', 'mean part_x', 'pooled2')
    """
    if not (match := re.fullmatch(r"(jet|first|mean)(\d+)", part)):
        return part
    column = [name for name in inputs if bool(node_kind(name)) == (match[1] != "jet")][int(match[2])]
    return column if match[1] == "jet" else f"{match[1]} {column}"


def _profile(given: Array, made: Array, edges: Array) -> list[list[float]]:
    """For each bin with enough jets: the median given, and the 16%, 50% and 84% points of what was made."""
    cells = (np.digitize(given, edges) == number for number in range(1, len(edges)))
    return [
        [float(np.median(given[own])), *np.quantile(made[own], [0.16, 0.5, 0.84]).tolist()]
        for own in cells
        if own.sum() >= _LEAST_JETS
    ]
