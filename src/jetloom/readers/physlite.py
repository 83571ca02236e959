"""ATLAS's PHYSLITE, as a TTree or an RNTuple. MeV and mm."""

import re
from typing import Any

import awkward as ak
import numpy as np

from jetloom.cutflow import Cutflow
from jetloom.physics.kinematics import nearest
from jetloom.ragged import Array, Ragged
from jetloom.readers.columns import ATLAS_HITS, MEV, EventNumbers, others, present, read_ragged
from jetloom.readers.records import Contents, Events, Reading, Source
from jetloom.readers.stores import Store, Tree, flatten

_VECTOR = {"pt": "pt", "eta": "eta", "phi": "phi", "mass": "m"}
_TRACKS, _TRACKS_KEY = "InDetTrackParticlesAuxDyn.", 490246363  # the hash of the container's name, in a link to it
_PERIGEE = {"d0": "d0", "z0": "z0", "phi": "phi", "theta": "theta", "qoverp": "qOverP"}
_DEAD = {"n_pixel_hits": "numberOfPixelDeadSensors", "n_sct_hits": "numberOfSCTDeadSensors"}
# Where the perigee's variances are, in each way of storing its covariance.
_VARIANCES = {"definingParametersCovMatrixDiag": (0, 1, 2, 3, 4), "definingParametersCovMatrix": (0, 2, 5, 9, 14)}
_TRUTH_JETS, _EVENT, _PRIMARY = "AntiKt4TruthDressedWZJetsAuxDyn.", "EventInfoAuxDyn.", 1


class Physlite(Source):
    format = "physlite"
    units = "MeV, mm"
    store: Tree

    @classmethod
    def recognises(cls, store: Store, reading: Reading) -> bool:
        return isinstance(store, Tree) and bool(cls.jet_collections(store))

    @classmethod
    def jet_collections(cls, store: Store) -> list[str]:
        return [name.removesuffix("AuxDyn.pt") for name in store.depths if name.endswith("JetsAuxDyn.pt")]

    def __init__(self, store: Store, reading: Reading) -> None:
        super().__init__(store, reading)
        self._name = self.choose_jets("AnalysisLargeRJets" if reading.large_r else "AnalysisJets")
        self._prefix = f"{self._name}AuxDyn."
        self._jets = {column: self._prefix + field for column, field in _VECTOR.items()}
        store.require(self._jets.values())
        self._jets |= others(store, self._prefix, 1, self._jets.values())
        self._numbers = EventNumbers(store, [_EVENT + name for name in ("mcChannelNumber", "runNumber", "eventNumber")])
        self._truth = present(store, _TRUTH_JETS, _VECTOR) if self._name == "AnalysisJets" else {}

        tagged = self._name == "AnalysisJets" and f"{self._prefix}btaggingLink" in self.store.branches
        scores = (
            re.fullmatch(r"BTagging_AntiKt4EMPFlow(_\d+)?AuxDyn\.(\w+_p(b|c|u|tau))", name) for name in store.depths
        )
        self._scores = {match[2]: match[0] for match in scores if match and tagged and match[2] not in self._jets}

        self._tracks = present(store, _TRACKS, _PERIGEE | ATLAS_HITS | {"vz": "vz"})
        self._covariance = next((name for name in _VARIANCES if _TRACKS + name in store.depths), None)
        track: tuple[str, ...] = ()
        if f"{self._prefix}GhostTrack" in self.store.branches and self._tracks.keys() >= _PERIGEE.keys():
            errors = [f"{name}_error" for name in _PERIGEE] if self._covariance else []
            track = (*(name for name in self._tracks if name != "vz"), *errors)
        self.contents = Contents((*self._jets, *self._scores, *["is_pileup"] * bool(self._truth)), track)

    def provenance(self) -> dict[str, Any]:
        return {"jets": self._name}

    def read(self, start: int, stop: int, cutflow: Cutflow) -> Events:
        jets = read_ragged(self.store, self._jets, start, stop, MEV)
        if self._truth:  # as ATLAS defines it: no truth jet within 0.3
            truth = read_ragged(self.store, self._truth, start, stop, MEV)
            jets = jets.with_columns(is_pileup=nearest(truth, jets, 0.3) < 0)
        if self._scores:
            scores = read_ragged(self.store, self._scores, start, stop)
            key, place = map(flatten, self._link("btaggingLink", start, stop))
            index = np.where((key != 0) & (place < scores.counts[jets.row]), scores.offsets[jets.row] + place, -1)
            jets = jets.with_columns(
                **{name: np.append(own, np.float32("nan"))[index] for name, own in scores.columns.items()}
            )
        weight, weights = np.ones(stop - start), f"{_EVENT}mcEventWeights"
        if weights in self.store.depths:
            weight = flatten(ak.fill_none(ak.firsts(self.store.read(weights, start, stop)), 1.0))
        identity = self._numbers.read(start, stop)
        if not self.contents.track:
            return Events(weight, jets, identity=identity)

        tracks, (key, place) = self._read_tracks(start, stop), self._link("GhostTrack", start, stop)
        links = Ragged.from_counts(flatten(ak.num(key, axis=2)), {})
        event, places = jets.row[links.row], flatten(place).astype(np.int64)
        # A thinned track's link has key 0 and index 0: followed blindly, it would give the event's first track.
        stored = (flatten(key) == _TRACKS_KEY) & (places < tracks.counts[event])
        cutflow.note("links to a track that is not stored", ~stored)
        links = links.with_columns(index=tracks.offsets[event] + places).keep(stored)
        return Events(weight, jets, tracks, links={"track": links}, identity=identity)

    def _link(self, field: str, start: int, stop: int) -> tuple[Any, Any]:
        """An ElementLink's keys and indices."""
        names = [f"{self._prefix}{field}.{member}" for member in ("m_persKey", "m_persIndex")]
        if names[0] in self.store.depths:  # split into a branch for each member
            return self.store.read(names[0], start, stop), self.store.read(names[1], start, stop)
        links = self.store.read(self._prefix + field, start, stop)
        while "m_persKey" not in links.fields:  # an RNTuple keeps base classes as fields
            links = links[links.fields[0]]
        return links["m_persKey"], links["m_persIndex"]

    def _read_tracks(self, start: int, stop: int) -> Ragged:
        tracks = read_ragged(self.store, self._tracks, start, stop, MEV)
        # z0 is stored from the beam spot's centre, which is at vz.
        new = {"z0": tracks["z0"] + tracks.columns.get("vz", 0) - self._primary_z(start, stop)[tracks.row]}
        for name, branch in present(self.store, _TRACKS, _DEAD).items():  # a dead sensor crossed counts as a hit
            if name in tracks:
                new[name] = tracks[name] + self.store.flat(branch, start, stop)
        if self._covariance:
            matrix = ak.flatten(self.store.read(_TRACKS + self._covariance, start, stop))
            for name, place in zip(_PERIGEE, _VARIANCES[self._covariance], strict=True):
                error = np.sqrt(np.maximum(flatten(matrix[:, place]) if len(matrix) else np.zeros(0, "f4"), 0))
                new[f"{name}_error"] = error / np.float32(MEV) if name == "qoverp" else error
        return tracks.with_columns(**new).only(*self.contents.track)

    def _primary_z(self, start: int, stop: int) -> Array:
        branches = {"z": "PrimaryVerticesAuxDyn.z", "type": "PrimaryVerticesAuxDyn.vertexType"}
        self.store.require(branches.values())
        vertices = read_ragged(self.store, branches, start, stop)
        primary = vertices.keep(vertices["type"] == _PRIMARY)
        return primary.sum(primary["z"] * (primary.place == 0)).astype(np.float32)
