"""Any flat ntuple, with one row for each jet or for each event, through a mapping of columns to branches."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import awkward as ak
import numpy as np

from jetloom.cutflow import Cutflow
from jetloom.errors import JetloomError
from jetloom.physics.origins import UNKNOWN_ORIGIN, Origin
from jetloom.ragged import Ragged
from jetloom.readers.columns import EventNumbers, converted
from jetloom.readers.records import KINEMATICS, Contents, Events, Reading, Source
from jetloom.readers.stores import Store, flatten
from jetloom.table import NODE_KINDS, node_kind

_UNITS = {"GeV": 1, "MeV": 1e-3, "TeV": 1e3, "mm": 1, "cm": 10, "um": 1e-3, "m": 1e3}
_OF_EVENT = ("weight", "run_number", "event_number")
_MOST_JETS_IN_EVENT = 50


class Ntuple(Source):
    """The mapping has the keys of `study.samples.Ntuple`. A subclass finds its own in `mapping_of`."""

    format = "ntuple"

    @classmethod
    def recognises(cls, store: Store, reading: Reading) -> bool:
        mapping = reading.ntuple
        return mapping is not None and mapping["tree"] in (None, store.name)

    def mapping_of(self, store: Store) -> Mapping[str, Any]:
        assert self.reading.ntuple is not None
        return self.reading.ntuple

    def __init__(self, store: Store, reading: Reading) -> None:
        super().__init__(store, reading)
        mapping = self.mapping_of(store)
        columns: dict[str, str] = dict(mapping["columns"])
        store.require(columns.values())
        self.units = f"{mapping['energy']}, {mapping['length']}"
        self._scales = _UNITS[mapping["energy"]], _UNITS[mapping["length"]]
        self._d0_sign = -1 if mapping["d0_sign"] == "opposite" else 1
        self._depth = store.depths[columns["pt"]]
        self.rows_are_jets = self._depth == 0
        self._weight = columns.get("weight")
        numbers = [columns[name] for name in _OF_EVENT[1:] if name in columns and "event_number" in columns]
        self._numbers = EventNumbers(store, numbers, _MOST_JETS_IN_EVENT if self.rows_are_jets else 1)
        self._jets = {name: branch for name, branch in columns.items() if not node_kind(name) and name not in _OF_EVENT}
        self._nodes = {
            kind: own
            for kind in NODE_KINDS
            if (own := {name.removeprefix(f"{kind}_"): b for name, b in columns.items() if node_kind(name) == kind})
        }
        self._check_depths(columns)
        track, part = (tuple(name for name in self._nodes.get(kind, ()) if name != "valid") for kind in NODE_KINDS)
        self.contents = Contents(tuple(dict.fromkeys([*KINEMATICS, *self._jets])), track, part)

    def _check_depths(self, columns: dict[str, str]) -> None:
        for name, branch in columns.items():
            allowed = [self._depth + 1] if node_kind(name) else [0, 1] if name == "weight" else [0, self._depth]
            if self.store.depths[branch] not in allowed or self._depth > 1:
                raise JetloomError(
                    f"{self.path}: {branch} has {self.store.depths[branch]} levels of lists, and the jets' pt has "
                    f"{self._depth}, so it cannot be {name}. A track_* or part_* column has one level more than pt."
                )

    def provenance(self) -> dict[str, Any]:
        zeros = [name for name in KINEMATICS if name not in self._jets]
        return {"not stored, so zero": zeros} if zeros else {}

    def read(self, start: int, stop: int, cutflow: Cutflow) -> Events:
        pt = self.store.read(self._jets["pt"], start, stop)
        jets = Ragged.from_counts(ak.to_numpy(ak.num(pt)) if self._depth else np.ones(stop - start, np.int64), {})
        columns = dict.fromkeys(KINEMATICS, np.zeros(jets.n_items, np.float32))
        for name, branch in self._jets.items():
            values = self.store.flat(branch, start, stop)
            values = values[jets.row] if self.store.depths[branch] < self._depth else values
            columns[name] = converted(name, self._sized(values, jets.n_items, branch), *self._scales)
        read = cache(lambda branch: self.store.read(branch, start, stop))  # tracks and parts may share a branch
        nodes = {kind: self._read_nodes(branches, read, jets.n_items) for kind, branches in self._nodes.items()}
        weight = np.ones(stop - start)
        if self._weight:
            stored = self.store.read(self._weight, start, stop)
            weight = flatten(stored[:, 0] if self.store.depths[self._weight] else stored)
        links = {kind: own.indices() for kind, own in nodes.items()}
        by_event = {kind: Ragged(own.offsets[jets.offsets], own.columns) for kind, own in nodes.items()}
        identity = self._numbers.read(start, stop)
        return Events(
            weight, jets.with_columns(**columns), by_event.get("track"), by_event.get("part"), None, links, identity
        )

    def _read_nodes(self, branches: dict[str, str], read: Callable[[str], Any], n_jets: int) -> Ragged:
        """One row for each jet."""
        arrays = {name: read(branch) for name, branch in branches.items()}
        first = next(iter(branches))
        counts = flatten(ak.num(arrays[first], axis=self._depth + 1))
        nodes = Ragged.from_counts(self._sized(counts, n_jets, branches[first]), {})
        nodes.columns.update(
            {name: self._sized(flatten(a), nodes.n_items, branches[name]) for name, a in arrays.items()}
        )
        if "valid" in nodes:
            nodes = nodes.keep(nodes.columns.pop("valid") != 0)
        columns = {name: converted(name, values, *self._scales) for name, values in nodes.columns.items()}
        if "d0" in columns:
            columns["d0"] = self._d0_sign * columns["d0"]
        if "origin" in columns:
            columns["origin"] = np.where(
                np.isin(columns["origin"], list(Origin)), columns["origin"], UNKNOWN_ORIGIN
            ).astype("i1")
        return Ragged(nodes.offsets, columns)

    def _sized(self, values: Any, size: int, branch: str) -> Any:
        if len(values) != size:
            raise JetloomError(
                f"{self.path}: {branch} has {len(values)} values where the other branches of its kind have {size}. "
                "Map only branches of one collection."
            )
        return values
