"""JetClass I and II, as ROOT or Parquet: one row for each jet, from Delphes."""

from dataclasses import replace
from typing import Any

import numpy as np

from jetloom.cutflow import Cutflow
from jetloom.readers.columns import others, present
from jetloom.readers.ntuple import Ntuple
from jetloom.readers.records import Events, Reading
from jetloom.readers.stores import Store

_JET = {"pt": "jet_pt", "eta": "jet_eta", "phi": "jet_phi", "mass": "jet_energy"}
# Not part_deta, which is multiplied by the sign of the jet's eta.
_PART = {name: name for name in ("px", "py", "pz", "energy", "charge")}
_PART |= {"d0": "d0val", "z0": "dzval", "d0_error": "d0err", "z0_error": "dzerr"}
_FLAGS = {name: name for name in ("isElectron", "isMuon", "isPhoton", "isChargedHadron", "isNeutralHadron")}


class JetClass(Ntuple):
    format = "jetclass"
    usual_recipe = "large_r"

    @classmethod
    def recognises(cls, store: Store, reading: Reading) -> bool:
        return store.depths.get("part_px") == 1 and all(store.depths.get(name) == 0 for name in _JET.values())

    def mapping_of(self, store: Store) -> dict[str, Any]:
        columns = _JET | others(store, "", 0, _JET.values())
        columns |= {f"part_{name}": branch for name, branch in present(store, "part_", _PART | _FLAGS).items()}
        if {"part_d0val", "part_charge"} <= store.depths.keys():
            columns |= {f"track_{name}": b for name, b in present(store, "part_", _PART | {"valid": "charge"}).items()}
        return {"columns": columns, "energy": "GeV", "length": "mm", "d0_sign": "opposite"}

    def read(self, start: int, stop: int, cutflow: Cutflow) -> Events:
        events = super().read(start, stop, cutflow)
        assert events.jets is not None
        pt, eta, energy = (events.jets[name].astype(np.float64) for name in ("pt", "eta", "mass"))
        mass = np.sqrt(np.maximum(energy**2 - (pt * np.cosh(eta)) ** 2, 0))
        return replace(events, jets=events.jets.with_columns(mass=mass))
