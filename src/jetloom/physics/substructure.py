"""The substructure of jets from their constituents: energy correlations, N-subjettiness, splitting scales, trimming.

All have beta = 1, and distances in rapidity and azimuth. What a jet has too few constituents for is zero.
"""

import numpy as np

from jetloom.physics.kinematics import polar, wrap
from jetloom.physics.recombination import KT, inclusive_jets, momenta_of, recombine
from jetloom.ragged import Array, Columns, Ragged, kernel

_NO_BEAM = (0.0, 1e6, 1e6)  # a radius so large that a jet's constituents all merge


def summed(parts: Ragged) -> Columns:
    """Each jet's pt, eta, phi and mass."""
    return polar(*map(parts.sum, momenta_of(parts).T))


def trimmed(parts: Ragged, radius: float = 0.2, fraction: float = 0.05) -> Ragged:
    """The constituents of those kT subjets of this radius that have at least this fraction of the jet's pT."""
    subjets, owner = inclusive_jets(parts, KT, (0.0, radius, radius))
    return parts.keep(subjets["pt"][owner] >= fraction * summed(parts)["pt"][parts.row])


def substructure(parts: Ragged) -> Columns:
    """C2, D2, e3, Tau21, Tau32_wta, and Split12 and Split23 in GeV."""
    momenta = momenta_of(parts)
    e2, e3 = _correlations(parts.offsets, parts["pt"].astype(np.float64), *_directions(momenta))
    plain, winner = (recombine(parts.offsets, momenta, KT, _NO_BEAM, choice) for choice in (False, True))
    tau1, tau2 = (_subjettiness(parts, momenta, plain, count) for count in (1, 2))
    wta2, wta3 = (_subjettiness(parts, momenta, winner, count) for count in (2, 3))
    found = {"C2": _over(e3, e2**2), "D2": _over(e3, e2**3), "e3": e3}
    found |= {"Tau21": _over(tau2, tau1), "Tau32_wta": _over(wta3, wta2)}
    for name, count in (("Split12", 2), ("Split23", 3)):  # a jet's last step is to the beam
        found[name] = np.sqrt(np.append(plain[2], 0)[np.where(parts.counts >= count, parts.offsets[1:] - count, -1)])
    return found


def _over(above: Array, below: Array) -> Array:
    return np.where(below > 0, above / np.where(below > 0, below, 1), 0)


def _directions(momenta: Array) -> tuple[Array, Array]:
    px, py, pz, energy = momenta.T
    transverse = np.sqrt(np.maximum(energy**2 - pz**2, np.maximum(px**2 + py**2, 1e-30)))
    return np.arcsinh(pz / transverse), np.arctan2(py, px)


def _subjettiness(parts: Ragged, momenta: Array, history: tuple[Array, ...], count: int) -> Array:
    """The sum of pT times the distance to the nearest of `count` exclusive kT axes."""
    left, joined, _, merged = history
    done = np.flatnonzero(parts.place < parts.counts[parts.row] - count)
    last = np.full(parts.n_items, -1)
    np.maximum.at(last, joined[done], done)
    axis_y, axis_phi = _directions(np.where(last[:, None] >= 0, merged[last], momenta))
    (y, phi), nearest = _directions(momenta), np.full(parts.n_items, np.inf)
    for back in range(1, count + 1):  # the axes are those that leave in the last steps
        axis = left[np.maximum(parts.offsets[1:] - back, parts.offsets[:-1])[parts.row]]
        nearest = np.minimum(nearest, np.hypot(y - axis_y[axis], wrap(phi - axis_phi[axis])))
    return parts.sum(parts["pt"] * nearest)


@kernel
def _correlations(offsets: Array, pt: Array, y: Array, phi: Array) -> tuple[Array, Array]:
    e2, e3 = np.zeros(len(offsets) - 1), np.zeros(len(offsets) - 1)
    for jet in range(len(e2)):
        first, size = offsets[jet], offsets[jet + 1] - offsets[jet]
        z, apart = pt[first : first + size] / max(pt[first : first + size].sum(), 1e-30), np.empty((size, size))
        for i in range(size):
            for j in range(i):
                dphi = np.pi - abs(abs(phi[first + i] - phi[first + j]) - np.pi)
                apart[i, j] = np.sqrt((y[first + i] - y[first + j]) ** 2 + dphi**2)
                third = 0.0
                for k in range(j):
                    third += z[k] * apart[i, k] * apart[j, k]
                e2[jet] += z[i] * z[j] * apart[i, j]
                e3[jet] += z[i] * z[j] * apart[i, j] * third
    return e2, e3
