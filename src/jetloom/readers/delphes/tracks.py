"""Delphes's tracks, made fit to train on: measured impact parameters, from the primary vertex, with one sign."""

from functools import cached_property
from typing import Any

import numpy as np

from jetloom.cutflow import Cutflow
from jetloom.physics import hashing
from jetloom.physics.tracking import impact_resolutions, lepton_id, primary_vertex_z
from jetloom.ragged import Ragged
from jetloom.readers.delphes.clones import Clones

SMEARED = "tracks whose exact impact parameters were smeared"
EXACT = "tracks whose impact parameters are exact, and were left so"
_FIELDS = {"pt": "PT", "eta": "Eta", "phi": "Phi", "charge": "Charge", "d0": "D0", "z0": "DZ"}
_ERRORS = {"d0_error": "ErrorD0", "z0_error": "ErrorDZ"}
TRACK_COLUMNS = (*_FIELDS, *_ERRORS, "lepton_id")
_SPREAD = 1.0  # mm: collisions further than this from z = 0 mean that DZ is not relative to them


class Tracks:
    """A Track collection, or the charged objects of a ParticleFlowCandidate one."""

    def __init__(self, clones: Clones, probe: int, smear: bool) -> None:
        clones.require(*_FIELDS.values(), *_ERRORS.values())
        self._clones, self._probe, self._smear = clones, probe, smear
        self.columns = TRACK_COLUMNS if "PID" in clones else (*_FIELDS, *_ERRORS)

    def provenance(self) -> dict[str, Any]:
        origin = "a vertex fitted to the tracks" if self._needs_vertex else "the file's own origin"
        return {"tracks": self._clones.name, "z0 measured from": origin}

    def read(self, start: int, stop: int, cutflow: Cutflow) -> Ragged:
        tracks = self._measured(start, stop, cutflow)
        z0 = tracks["z0"] - primary_vertex_z(tracks)[tracks.row] if self._needs_vertex else tracks["z0"]
        return tracks.with_columns(d0=self._d0_sign * tracks["d0"], z0=z0.astype(np.float32))

    def _charged(self, start: int, stop: int, **fields: str) -> Ragged:
        found = self._clones.read(start, stop, **(fields | {"charge": "Charge"}))
        return found.keep(found["charge"] != 0)

    def _measured(self, start: int, stop: int, cutflow: Cutflow) -> Ragged:
        identity = {"pid": "PID"} if "lepton_id" in self.columns else {}
        tracks = self._charged(start, stop, **_FIELDS, **_ERRORS, **identity)
        key = hashing.mix(tracks["pt"], tracks["eta"], tracks["phi"])
        new = {"charge": tracks["charge"].astype(np.int8)}
        with np.errstate(all="ignore"):  # the skim drops and counts what is not finite
            nominal = impact_resolutions(tracks["pt"], np.cosh(tracks["eta"]))
        for stream, name in enumerate(("d0", "z0")):
            exact, error = tracks[f"{name}_error"] == 0, nominal[f"{name}_error"]
            new[f"{name}_error"] = np.where(exact, error, tracks[f"{name}_error"])
            if self._smear:
                new[name] = (tracks[name] + np.where(exact, error * hashing.normal(key, stream), 0)).astype(np.float32)
        cutflow.note(SMEARED if self._smear else EXACT, (tracks["d0_error"] == 0) | (tracks["z0_error"] == 0))
        if identity:  # PID is truth, so it only decides the odds of a flag
            new["lepton_id"] = lepton_id(tracks["pid"], tracks["charge"], tracks["pt"], hashing.uniform(key, 2))
        return tracks.with_columns(**new).only(*self.columns)

    @cached_property
    def _needs_vertex(self) -> bool:
        tracks = self._measured(0, self._probe, Cutflow())
        vertices = primary_vertex_z(tracks)[tracks.counts > 0]
        return len(vertices) > 0 and bool(np.median(np.abs(vertices)) > _SPREAD)

    @cached_property
    def _d0_sign(self) -> int:
        """Delphes's D0 is minus ATLAS's, but for TrackCovariance's. The point of closest approach tells which."""
        if "Xd" not in self._clones or "Yd" not in self._clones:
            return -1
        tracks = self._charged(0, self._probe, d0="D0", phi="Phi", x="Xd", y="Yd")
        atlas = tracks["y"] * np.cos(tracks["phi"]) - tracks["x"] * np.sin(tracks["phi"])
        return 1 if np.nansum(np.sign(atlas * tracks["d0"])[np.abs(atlas) > 0.01]) > 0 else -1
