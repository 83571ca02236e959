"""What the readers of stored columns share: units, names and event numbers."""

import re
from collections.abc import Iterable, Sequence

import awkward as ak
import numpy as np

from jetloom.physics import hashing
from jetloom.ragged import Array, Ragged
from jetloom.readers.records import KINEMATICS
from jetloom.readers.stores import Store, flatten
from jetloom.study.recipes import BOOKKEEPING, CACHE_COLUMNS
from jetloom.table import node_kind

MEV, CM = 1e-3, 10.0
_ENERGIES = ("pt", "mass", "energy", "px", "py", "pz")
_LENGTHS = ("d0", "z0", "z0_sin_theta")
# ATLAS's names for the hit counts.
ATLAS_HITS = {
    "n_pixel_hits": "numberOfPixelHits",
    "n_sct_hits": "numberOfSCTHits",
    "n_innermost_hits": "numberOfInnermostPixelLayerHits",
    "n_next_to_innermost_hits": "numberOfNextToInnermostPixelLayerHits",
    "n_innermost_shared": "numberOfInnermostPixelLayerSharedHits",
    "n_innermost_split": "numberOfInnermostPixelLayerSplitHits",
    "n_pixel_shared": "numberOfPixelSharedHits",
    "n_pixel_split": "numberOfPixelSplitHits",
    "n_sct_shared": "numberOfSCTSharedHits",
    "n_pixel_holes": "numberOfPixelHoles",
    "n_sct_holes": "numberOfSCTHoles",
}


def converted(column: str, values: Array, energy: float, length: float) -> Array:
    """In GeV and mm, for a column of a known dimension; `energy` and `length` are the file's units in those."""
    measured = column.removesuffix("_error")
    if measured in _ENERGIES or measured in _LENGTHS or measured == "qoverp":
        factor = energy if measured in _ENERGIES else length if measured in _LENGTHS else 1 / energy
        return (values if factor == 1 else np.multiply(values, factor, dtype=np.float64)).astype(np.float32, copy=False)
    return values.astype(np.float32) if column in ("eta", "phi", "theta") else values


def read_ragged(
    store: Store, branches: dict[str, str], start: int, stop: int, energy: float = 1, length: float = 1
) -> Ragged:
    """Columns that have one list for each entry."""
    arrays = {column: store.read(branch, start, stop) for column, branch in branches.items()}
    counts = ak.to_numpy(ak.num(next(iter(arrays.values()))))
    return Ragged.from_counts(counts, {name: converted(name, flatten(a), energy, length) for name, a in arrays.items()})


def present(store: Store, prefix: str, fields: dict[str, str]) -> dict[str, str]:
    """The columns of `fields` whose branch, with the prefix, is stored."""
    return {column: prefix + field for column, field in fields.items() if prefix + field in store.depths}


def others(store: Store, prefix: str, depth: int, used: Iterable[str]) -> dict[str, str]:
    """Every other stored column of the jets, under its own name unless that is one of ours."""
    taken, found = set(used), {}
    for branch, own_depth in store.depths.items():
        if branch.startswith(prefix) and own_depth == depth and branch not in taken:
            name = re.sub(r"\W", "_", branch.removeprefix(prefix))
            ours = name in (*KINEMATICS, *BOOKKEEPING, *CACHE_COLUMNS) or node_kind(name) or not name.isidentifier()
            found[f"stored_{name}" if ours else name] = branch
    return found


class EventNumbers:
    """Run and event numbers as an identity, where those at the file's start are unique enough to be one."""

    def __init__(self, store: Store, branches: Sequence[str], most_repeats: int = 1) -> None:
        self._store, self._branches = store, [name for name in branches if store.depths.get(name) == 0]
        probe = self.read(0, min(store.n_entries, 1000))
        if probe is not None and np.unique(probe, return_counts=True)[1].max(initial=0) > most_repeats:
            self._branches = []

    def read(self, start: int, stop: int) -> Array | None:
        numbers = [self._store.flat(name, start, stop).astype(np.int64) for name in self._branches]
        return hashing.mix(*numbers) if numbers else None
