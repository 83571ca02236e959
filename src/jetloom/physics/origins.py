"""Truth labels of tracks: ATLAS's origin codes, and the truth vertex."""

from enum import IntEnum

import numpy as np

from jetloom.loops import loop
from jetloom.physics import species
from jetloom.ragged import Array, Columns, Ragged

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
    particle = particles.offsets[event[real]] + link[real]
    unmatched = [link == PILEUP_LINK, link == FAKE_LINK]
    origin = np.select(unmatched, [Origin.Pileup, Origin.Fake], UNKNOWN_ORIGIN).astype(np.int8)
    origin[real] = _origins(particles["above"][particle])

    vertex, primary = np.full(len(link), NO_VERTEX, np.int16), _first_primaries(particles)[event[real]]
    position = np.full((3, len(link)), np.nan)
    for row, axis in zip(position, "xyz", strict=True):
        row[real] = particles[axis][particle].astype(np.float64) - np.where(primary < 0, 0, particles[axis][primary])
    _number_vertices(offsets, *position, np.empty(len(link), np.int64), vertex)
    return {"origin": origin, "vertex": vertex}


def _origins(above: Array) -> Array:
    b, c, tau, long_lived = (
        above & kind > 0 for kind in (species.BOTTOM, species.CHARM, species.TAU, species.LONG_LIVED)
    )
    codes = [Origin.FromBC, Origin.FromB, Origin.FromC, Origin.FromTau, Origin.OtherSecondary]
    return np.select([b & c, b, c, tau, long_lived], codes, Origin.Primary)


def _first_primaries(particles: Ragged) -> Array:
    """The flat index of each event's first stable primary hadron, which was made at the primary vertex, or -1.

    Delphes moves only stable particles to the collision point, and a fast pi0 flies before it makes its photons.
    """
    displaced = species.BOTTOM | species.CHARM | species.TAU | species.LONG_LIVED
    hadron = (particles["status"] == 1) & (particles["kind"] & species.HADRON > 0)
    return particles.first(hadron & (particles["above"] & displaced == 0))


@loop
def _number_vertices(offsets: Array, x: Array, y: Array, z: Array, founder: Array, vertex: Array) -> None:
    """Positions are from the primary vertex. Each other vertex is where its `founder`, its first track, began."""
    for jet in range(len(offsets) - 1):
        n_known = 0
        for track in range(offsets[jet], offsets[jet + 1]):
            if np.isnan(x[track]):
                continue
            distance, number = x[track] ** 2 + y[track] ** 2 + z[track] ** 2, 0
            while not distance < MERGE_DISTANCE**2 and number < n_known:
                other, number = founder[number], number + 1
                distance = (x[track] - x[other]) ** 2 + (y[track] - y[other]) ** 2 + (z[track] - z[other]) ** 2
            if not distance < MERGE_DISTANCE**2:
                founder[n_known], n_known, number = track, n_known + 1, n_known + 1
            vertex[track] = number
