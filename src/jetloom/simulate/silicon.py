"""Hit counts in a silicon barrel like ATLAS's. They follow from a track's path and its neighbours, and nothing else."""

from itertools import count

import numpy as np

from jetloom.ragged import Array, Columns, Ragged
from jetloom.simulate.helix import crossing
from jetloom.study.detector import Detector

PIXEL_RADII = (33.25, 50.5, 88.5, 122.5)
STRIP_RADII = (299.0, 371.0, 443.0, 514.0)  # each with two sensors
# Two tracks make one cluster when they are this close, in mm, round the barrel and along it.
_PIXEL_CLUSTER, _STRIP_CLUSTER = (0.12, 0.6), (0.2, 10.0)
_SPLIT_EFFICIENCY = 0.8  # merged pixel clusters that are recognised as such; the others are shared


def hits(tracks: Ragged, detector: Detector, rng: np.random.Generator) -> Columns:
    """The hit counts of tracks that have perigee parameters and a radius of `birth`, and their `first_radius`."""
    layers = [(radius, _PIXEL_CLUSTER, 1) for radius in PIXEL_RADII] + [(r, _STRIP_CLUSTER, 2) for r in STRIP_RADII]
    found = [_layer(tracks, radius, cluster, detector.field) for radius, cluster, _ in layers]
    sensors = [number for _, _, number in layers]
    crossed, merged = (np.repeat(np.stack(flags), sensors, axis=0) for flags in zip(*found, strict=True))
    hit = crossed & (rng.random(crossed.shape) < detector.hit_efficiency)
    # A hole is a sensor without a hit between two that have one.
    hole = ~hit & np.logical_or.accumulate(hit) & np.logical_or.accumulate(hit[::-1])[::-1]
    pixel, strip = slice(len(PIXEL_RADII)), slice(len(PIXEL_RADII), None)
    split = hit & merged & (rng.random(hit.shape) < _SPLIT_EFFICIENCY)
    split[strip] = False
    shared = hit & merged & ~split
    counted = {
        "n_pixel_hits": hit[pixel],
        "n_sct_hits": hit[strip],
        "n_innermost_hits": hit[:1],
        "n_next_to_innermost_hits": hit[1:2],
        "n_innermost_shared": shared[:1],
        "n_innermost_split": split[:1],
        "n_pixel_shared": shared[pixel],
        "n_pixel_split": split[pixel],
        "n_sct_shared": shared[strip],
        "n_pixel_holes": hole[pixel],
        "n_sct_holes": hole[strip],
    }
    first_radius = np.repeat([*PIXEL_RADII, *STRIP_RADII], sensors)[hit.argmax(axis=0)]
    return {name: flags.sum(axis=0, dtype=np.int8) for name, flags in counted.items()} | {"first_radius": first_radius}


def _layer(tracks: Ragged, radius: float, cluster: tuple[float, float], field: float) -> tuple[Array, Array]:
    """Which tracks cross a layer, and which of them share a cluster there."""
    phi, z = crossing(tracks.columns, radius, field)
    crossed = np.isfinite(phi) & (tracks["birth"] < radius)
    index = np.flatnonzero(crossed)
    # Events are laid end to end, so that a track's neighbours round the barrel are its neighbours in one sorted list.
    around = (phi[index] + 10 * tracks.row[index]) * radius / cluster[0]
    order = np.argsort(around)
    index, around, along = index[order], around[order], z[index[order]] / cluster[1]
    merged = np.zeros(tracks.n_items, bool)
    for step in count(1):
        near = np.flatnonzero(around[step:] - around[:-step] < 1)
        if not len(near):
            break
        close = near[np.abs(along[near + step] - along[near]) < 1]
        merged[index[close]] = merged[index[close + step]] = True
    return crossed, merged
