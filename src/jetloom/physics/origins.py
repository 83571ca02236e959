"""Truth labels of tracks: ATLAS's origin codes, and the truth vertex."""

from enum import IntEnum

import numpy as np

from jetloom.physics import species
from jetloom.physics.ancestry import first_where
from jetloom.ragged import Array, Columns, Ragged, kernel

# What a track's `particle` column holds when it is no place in the generator record.
PILEUP_LINK, FAKE_LINK, LOST_LINK = -1, -2, -3
UNKNOWN_ORIGIN = -1  # the track's particle was pruned from the record
NO_VERTEX = -2
MERGE_DISTANCE = 0.1  # mm


class Origin(IntEnum):
    Pileup = 0
    Fake = 1
    Primary = 2
    FromB = 3
    FromBC = 4
    FromC = 5
    FromTau = 6
    OtherSecondary = 7


def track_truth(link: Array, event: Array, offsets: Array, particles: Ragged) -> Columns:
    """The `origin` and `vertex` of the tracks of jets.

    `link` is each track's place in the record of its `event`, and `offsets` marks out the jets. Vertex 0 is the
    primary one, and the others are numbered within the jet in the order of their first tracks.
    """
    real = np.flatnonzero(link >= 0)
    owner = event[real]
    particle = particles.offsets[owner] + link[real]
    unmatched = [link == PILEUP_LINK, link == FAKE_LINK]
    origin = np.select(unmatched, [Origin.Pileup, Origin.Fake], UNKNOWN_ORIGIN).astype(np.int8)
    origin[real] = _origins(particles["above"][particle])

    position = np.full((len(link), 3), np.nan)
    position[real] = _positions(particles, particle) - _primary_vertices(particles)[owner]
    return {"origin": origin, "vertex": _number_vertices(offsets, position)}


def _origins(above: Array) -> Array:
    b, c, tau, long_lived = (
        above & kind > 0 for kind in (species.BOTTOM, species.CHARM, species.TAU, species.LONG_LIVED)
    )
    codes = [Origin.FromBC, Origin.FromB, Origin.FromC, Origin.FromTau, Origin.OtherSecondary]
    return np.select([b & c, b, c, tau, long_lived], codes, Origin.Primary)


def _positions(particles: Ragged, index: Array) -> Array:
    return np.stack([particles[axis].take(index) for axis in "xyz"], axis=1).astype(np.float64)


def _primary_vertices(particles: Ragged) -> Array:
    """Where each event's first stable primary hadron was made.

    Delphes moves only stable particles to the collision point, and a fast pi0 flies before it makes its photons.
    """
    displaced = species.BOTTOM | species.CHARM | species.TAU | species.LONG_LIVED
    hadron = (particles["status"] == 1) & (particles["kind"] & species.HADRON > 0)
    first = first_where(particles, hadron & (particles["above"] & displaced == 0))
    vertices = np.zeros((particles.n_rows, 3))
    vertices[first >= 0] = _positions(particles, first[first >= 0])
    return vertices


@kernel
def _number_vertices(offsets: Array, position: Array) -> Array:
    vertex = np.full(len(position), NO_VERTEX, np.int16)
    known = np.zeros((len(position) + 1, 3))
    for jet in range(len(offsets) - 1):
        n_known = 1
        for track in range(offsets[jet], offsets[jet + 1]):
            x, y, z = position[track, 0], position[track, 1], position[track, 2]
            if np.isnan(x):
                continue
            for found in range(n_known):
                dx, dy, dz = x - known[found, 0], y - known[found, 1], z - known[found, 2]
                if dx**2 + dy**2 + dz**2 < MERGE_DISTANCE**2:
                    vertex[track] = found
                    break
            else:
                known[n_known, 0], known[n_known, 1], known[n_known, 2] = x, y, z
                vertex[track], n_known = n_known, n_known + 1
    return vertex
