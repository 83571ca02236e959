"""Walks through the generator record, by first mothers alone.

Daughter ranges mean different things to different generator readers, and mothers may be stored after their
children, so neither is relied on.
"""

import numpy as np

from jetloom.loops import loop
from jetloom.physics import species
from jetloom.ragged import Array, Ragged


def annotate(particles: Ragged) -> Ragged:
    """Add three columns of `species` bits to particles that have `pid` and `mother` (a place in the event, or -1).

    `kind` is the particle's own, `above` that of all its ancestors, and `last` the part of its kind that no child
    has: a weakly decaying b-hadron is the last BOTTOM, and a boson's final copy the last HIGGS.
    """
    kind = species.kinds(particles["pid"])
    above, below = np.zeros_like(kind), np.zeros_like(kind)
    path, seen = np.empty((2, particles.counts.max(initial=0)), np.int32)
    _walk(particles.offsets, particles["mother"].astype(np.int32, copy=False), kind, path, seen, above, below)
    return particles.with_columns(kind=kind, above=above, last=kind & ~below)


@loop
def _walk(offsets: Array, mother: Array, kind: Array, path: Array, seen: Array, above: Array, below: Array) -> None:
    for event in range(len(offsets) - 1):
        own = slice(offsets[event], offsets[event + 1])
        _walk_event(mother[own], kind[own], path, seen, above[own], below[own])


def _walk_event(mother: Array, kind: Array, path: Array, seen: Array, above: Array, below: Array) -> None:
    seen[: len(kind)] = 0
    for start in range(len(kind)):
        if seen[start]:
            continue
        at = mother[start]
        if 0 <= at < start:  # the usual case
            above[start] = above[at] | kind[at]
            below[at] |= kind[start]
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
