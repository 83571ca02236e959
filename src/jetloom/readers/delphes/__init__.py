"""Delphes files, from any card: collections are found by their class, not by their name."""

import json
from functools import cached_property
from typing import Any

import numpy as np

from jetloom.cutflow import Cutflow
from jetloom.errors import JetloomError, suggest
from jetloom.ragged import Array, Ragged
from jetloom.readers.delphes.clones import Clones
from jetloom.readers.delphes.parts import PART_COLUMNS, Parts
from jetloom.readers.delphes.tracks import TRACK_COLUMNS, Tracks
from jetloom.readers.records import Contents, Events, Reading, Source
from jetloom.readers.root import file_id

# What a card did is found out from this many events at the file's start, so it cannot depend on the chunks read.
PROBE_ENTRIES = 20
SIMULATION_KEY = "jetloom_simulation"
USUAL_CONTENTS = Contents(track=TRACK_COLUMNS, part=PART_COLUMNS, particles=True)
_CHUNK_BYTES = 150e6  # of all branches, inflated; about a tenth is read


class Delphes(Source):
    format = "delphes"

    @staticmethod
    def recognises(file: Any) -> bool:
        return "Delphes" in file

    def __init__(self, path: str, file: Any, reading: Reading) -> None:
        self._simulation: dict[str, Any] = json.loads(file.get(SIMULATION_KEY, "{}"))
        self.path, self.reading, self.file_id = path, reading, self._simulation.pop("file_id", file_id(file))
        tree = file["Delphes"]
        self.n_entries = tree.num_entries
        self.chunk_entries = int(_CHUNK_BYTES * self.n_entries / max(tree.member("fTotBytes"), 1)) + 1
        self._probe = min(PROBE_ENTRIES, self.n_entries)
        self.collections: dict[str, Clones] = {}
        for branch in tree.branches:
            if branch.member("fClonesName", none_if_missing=True):
                self.collections.setdefault(branch.name, Clones(path, tree, branch))

        self._particles = self._first("GenParticle", "Particle")
        self._jets = self._choose_jets()
        tracks = self._first("Track", "Track", "EFlowTrack") or self._first("ParticleFlowCandidate")
        self._tracks = Tracks(tracks, self._probe, reading.smear) if tracks else None
        wants_parts = reading.constituents or reading.large_r
        self._parts = Parts(path, self.collections, self._jets, self._probe) if wants_parts else None
        self.contents = Contents(
            track=self._tracks.columns if self._tracks else (),
            part=PART_COLUMNS if self._parts else (),
            particles=self._particles is not None,
        )

    def _first(self, kind: str, *preferred: str) -> Clones | None:
        found = {name: clones for name, clones in self.collections.items() if clones.kind == kind}
        return next((found[name] for name in (*preferred, *found) if name in found), None)

    def _choose_jets(self) -> Clones | None:
        names = [name for name, clones in self.collections.items() if clones.kind == "Jet"]
        wanted = self.reading.jets
        if wanted is not None and wanted not in names:
            raise JetloomError(f"{self.path} has no jet collection {wanted!r}. {suggest(wanted, names)}")
        reconstructed = [name for name in names if not name.startswith("Gen")]
        if wanted is None and ("Jet" in names or len(reconstructed) == 1):
            wanted = "Jet" if "Jet" in names else reconstructed[0]
        if wanted is None and self.reading.stored_jets:
            cure = f"Name one with `jets` (--jets): {', '.join(names)}." if names else "Write one with the card."
            raise JetloomError(f"{self.path} has no jet collection called Jet. {cure}")
        return self.collections[wanted] if wanted else None

    def provenance(self) -> dict[str, Any]:
        found: dict[str, Any] = {"jets": self._jets.name} if self._jets and self.reading.stored_jets else {}
        return self._simulation | found | (self._tracks.provenance() if self._tracks else {})

    def read(self, start: int, stop: int, cutflow: Cutflow) -> Events:
        particles = self._read_particles(self._particles, start, stop) if self._particles else None
        tracks = self._tracks.read(start, stop, cutflow) if self._tracks else None
        if self._tracks and self._particles and tracks:
            tracks = tracks.with_columns(particle=self._tracks.links(start, stop, self._particles, cutflow))
        jets, parts, links = None, None, {}
        if self._jets and self.reading.stored_jets:
            jets = self._jets.read(start, stop, pt="PT", eta="Eta", phi="Phi", mass="Mass")
            if self._parts:
                parts, links["part"] = self._parts.of_jets(self._jets, start, stop)
        elif self._parts:
            parts = self._parts.inputs(start, stop)
        return Events(self._weights(start, stop), jets, tracks, parts, particles, links)

    def _weights(self, start: int, stop: int) -> Array:
        event = self.collections.get("Event")
        if event is None or "Weight" not in event:
            return np.ones(stop - start)
        stored = event.read(start, stop, weight="Weight")
        return np.where(stored.counts > 0, stored.sum(stored["weight"]), 1.0)

    def _read_particles(self, clones: Clones, start: int, stop: int) -> Ragged:
        fields = {"pid": "PID", "status": "Status", "mother": "M1", "pt": "PT", "eta": "Eta", "phi": "Phi"}
        fields |= {"x": "X", "y": "Y", "z": "Z"} | ({"mass": "Mass"} if self.reading.large_r else {})
        particles = clones.read(start, stop, **fields)
        if self._record_has_pileup:
            pileup = clones.read(start, stop, flag="IsPU")["flag"] > 0
            particles = particles.with_columns(
                status=np.where(pileup, 0, particles["status"]), pid=np.where(pileup, 0, particles["pid"])
            )
        return particles

    @cached_property
    def _record_has_pileup(self) -> bool:
        clones = self._particles
        return bool(clones and "IsPU" in clones and clones.read(0, self._probe, flag="IsPU")["flag"].any())
