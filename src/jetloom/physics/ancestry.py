"""Walks through the generator record, by first mothers alone.

Daughter ranges mean different things to different generator readers, and mothers may be stored after their
children, so neither is relied on.
"""

import numpy as np

from jetloom.physics import species
from jetloom.ragged import Array, Ragged, kernel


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
    above, below, seen = np.zeros_like(kind), np.zeros_like(kind), np.zeros_like(kind)
    path = np.empty(len(kind), np.int64)
    for event in range(len(offsets) - 1):
        first, size = offsets[event], offsets[event + 1] - offsets[event]
        for start in range(first, first + size):
            # Climb to a particle already seen, which also ends a loop in a faulty record, then come back down.
            at, depth = start, 0
            while at >= 0 and not seen[at]:
                seen[at], path[depth], depth = 1, at, depth + 1
                at = first + mother[at] if 0 <= mother[at] < size else -1
            for step in range(depth - 1, -1, -1):
                child = path[step]
                if at >= 0 and at != child:
                    above[child] = above[at] | kind[at]
                    below[at] |= kind[child]
                at = child
    return above, below
