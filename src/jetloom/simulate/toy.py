"""One simulation job: Pythia's events through the toy detector, into a ROOT file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from jetloom.physics.clustering import anti_kt
from jetloom.ragged import Ragged
from jetloom.readers.toy import write_toy
from jetloom.simulate import enrichment
from jetloom.simulate.calorimeter import reconstruct_towers
from jetloom.simulate.flow import particle_flow
from jetloom.simulate.pythia import Generator
from jetloom.simulate.tracker import reconstruct_tracks
from jetloom.study.detector import Detector

_CHUNK = 250


def simulate(
    out: Path, settings: list[str], events: int, seed: int, detector: Detector, enrich_bb: float | None = None
) -> None:
    generator, rng = Generator(settings, seed), np.random.default_rng(seed)
    generator.start()
    about: dict[str, Any] = {"pythia": settings, "most events": events, "seed": seed, "detector": detector.model_dump()}
    about["enrich_bb"] = enrich_bb

    def chunks() -> Iterator[dict[str, Any]]:
        for weight, particles in generator.events(events, _CHUNK):
            if enrich_bb:
                weight, particles = enrichment.enrich_bb(weight, particles, enrich_bb, rng)
            yield {"weight": weight, **observe(particles, detector, rng)}
        about["cross_section"] = generator.cross_section

    write_toy(out, chunks(), about)


def observe(particles: Ragged, detector: Detector, rng: np.random.Generator) -> dict[str, Ragged]:
    towers = reconstruct_towers(particles, detector, rng)
    tracks = reconstruct_tracks(particles, detector, rng)
    if detector.particle_flow:
        towers = particle_flow(particles, tracks, detector, rng)
    found = anti_kt(towers, detector.jet_radius, detector.jet_min_pt)
    place = np.where(found.of_input >= 0, found.of_input - found.jets.offsets[towers.row], -1)
    return {
        "Particle": particles.only(*(name for name in particles.columns if name != "charge")),
        "Track": tracks,
        "Tower": towers.with_columns(jet=place),
        "Jet": found.jets,
    }
