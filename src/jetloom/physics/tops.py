"""Which large-R jets hold a whole hadronic top, by the matching of the top-tagging reference data set."""

import numpy as np

from jetloom.physics.kinematics import wrap
from jetloom.ragged import Array, Ragged, kernel

CONTAINED, NO_TOP, OTHER = 1, 0, -1
_TOP, _W = 6, 24


def top_labels(jets: Ragged, particles: Ragged, radius: float) -> Array:
    """CONTAINED where a top and the three quarks of its decay are within `radius` of the jet's axis.

    The other jets of an event with a top are OTHER, so that neither a piece of a top nor its recoil passes for QCD.
    """
    code = np.abs(particles["pid"])
    labels = np.where(particles.sum(code == _TOP) > 0, OTHER, NO_TOP)[jets.row].astype(np.int32)
    top = _decayed_tops(particles.offsets, code.astype(np.int32), particles["mother"].astype(np.int32, copy=False))
    quarks = np.flatnonzero(top >= 0)
    quarks = quarks[np.argsort(top[quarks], kind="stable")]
    tops, first, counts = np.unique(top[quarks], return_index=True, return_counts=True)
    partons = np.column_stack([tops[counts == 3], quarks[first[counts == 3, None] + np.arange(3)]])

    candidates = jets.indices().take_rows(np.searchsorted(particles.offsets, partons[:, 0], "right") - 1)
    jet, partons = candidates["index"], partons[candidates.row]
    deta, dphi = (particles[name][partons] - jets[name][jet, None] for name in ("eta", "phi"))
    labels[jet[(np.hypot(deta, wrap(dphi)) < radius).all(axis=1)]] = CONTAINED
    return labels


@kernel
def _decayed_tops(offsets: Array, code: Array, mother: Array) -> Array:
    """For each quark whose mother is a top, or a copy of a W from a top, that top's flat index; else -1."""
    found = np.full(len(code), -1)
    for event in range(len(offsets) - 1):
        first, size = offsets[event], offsets[event + 1] - offsets[event]
        for quark in range(first, first + size):
            if not 0 < code[quark] < _TOP:
                continue
            at = quark
            for _ in range(size):  # bounded, for a faulty record may loop
                if not 0 <= mother[at] < size:
                    break
                at = first + mother[at]
                if code[at] == _TOP:
                    found[quark] = at
                if code[at] != _W:
                    break
    return found
