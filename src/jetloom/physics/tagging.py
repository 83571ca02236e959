"""The probability of each number of tags in an event, its jets being tagged independently."""

import numpy as np

from jetloom.ragged import Array, Ragged


def exactly(jets: Ragged, efficiency: Array, most: int) -> Array:
    """[events, most + 1]: the coefficients of t^0 to t^most in the product of (1 - e + e t).

    >>> exactly(Ragged.from_counts(np.array([2]), {}), np.array([0.5, 0.2]), 2).round(2).tolist()
    [[0.4, 0.5, 0.1]]
    """
    return _counted(jets, efficiency, most + 1)[:, :-1]


def at_least(jets: Ragged, efficiency: Array, most: int) -> Array:
    """[events, most + 1], as sums of positive terms: one minus the rest would lose the small ones."""
    return _counted(jets, efficiency, most + 1)[:, ::-1].cumsum(axis=1)[:, :0:-1]


def _counted(jets: Ragged, efficiency: Array, overflow: int) -> Array:
    """The last column is for `overflow` tags or more."""
    found = np.zeros((jets.n_rows, overflow + 1))
    found[:, 0] = 1
    for place in range(jets.counts.max(initial=0)):
        events = np.flatnonzero(jets.counts > place)
        own = efficiency[jets.offsets[events] + place].astype(np.float64)[:, None]
        moving = found[events, :-1] * own
        found[events, :-1] *= 1 - own
        found[events, 1:] += moving
    return found
