"""Walks through the generator record, by first mothers alone.

Daughter ranges mean different things to different generator readers, and mothers may be stored after their
children, so neither is relied on.
"""

import numpy as np

from jetloom.physics import hashing, species
from jetloom.ragged import Array, Ragged, kernel

_scrambled = kernel(hashing.scrambled)


def annotate(particles: Ragged) -> Ragged:
    """Add three columns of `species` bits to particles that have `pid` and `mother` (a place in the event, or -1).

    `kind` is the particle's own, `above` that of all its ancestors, and `last` the part of its kind that no child
    has: a weakly decaying b-hadron is the last BOTTOM, and a boson's final copy the last HIGGS.
    """
    kind = species.kinds(particles["pid"])
    above, below = _walk(particles.offsets, particles["mother"].astype(np.int32, copy=False), kind)
    return particles.with_columns(kind=kind, above=above, last=kind & ~below)


@kernel
def _walk(offsets: Array, mother: Array, kind: Array) -> tuple[Array, Array]:
    above, below = np.zeros_like(kind), np.zeros_like(kind)
    for event in range(len(offsets) - 1):
        own = slice(offsets[event], offsets[event + 1])
        _walk_event(mother[own], kind[own], above[own], below[own])
    return above, below


@kernel
def _walk_event(mother: Array, kind: Array, above: Array, below: Array) -> None:
    seen, path = np.zeros_like(kind), np.empty_like(mother)
    for start in range(len(kind)):
        parent = np.uint32(mother[start])
        if parent < start and not seen[start]:  # the usual case
            above[start] = above[parent] | kind[parent]
            below[parent] |= kind[start]
            continue
        # Climb to a particle already seen, which also ends a loop in a faulty record, then come back down.
        at, depth = start, 0
        while at >= start and not seen[at]:
            seen[at], path[depth], depth = 1, at, depth + 1
            at = mother[at] if mother[at] < len(kind) else -1
        for step in range(depth - 1, -1, -1):
            child = path[step]
            if at >= 0 and at != child:
                above[child] = above[at] | kind[at]
                below[at] |= kind[child]
            at = child


def first_where(items: Ragged, wanted: Array) -> Array:
    """The flat index of each row's first item where `wanted` is true, or -1."""
    return _first_where(items.offsets, wanted)


@kernel
def _first_where(offsets: Array, wanted: Array) -> Array:
    index = np.full(len(offsets) - 1, -1)
    for row in range(len(index)):
        for item in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            if wanted[item]:
                index[row] = item
                break
    return index


def record_hashes(particles: Ragged) -> Array:
    """One hash for each event, of its particles' `pid` and `pt` in any order, leaving out those of pid 0."""
    pid, pt = particles["pid"].astype(np.int32, copy=False), particles["pt"].astype(np.float32, copy=False)
    return _record_hashes(particles.offsets, pid, pt.view(np.uint32))


@kernel
def _record_hashes(offsets: Array, pid: Array, pt: Array) -> Array:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for event in range(len(hashes)):
        total = np.uint64(0)
        for at in range(np.uint64(offsets[event]), np.uint64(offsets[event + 1])):
            total += _scrambled(np.uint64(np.int64(pid[at]) << 32 | pt[at])) * np.uint64(pid[at] != 0)
        hashes[event] = total
    return hashes
