"""Secondary vertices from a jet's tracks, in the manner of ATLAS's SV1 and JetFitter.

Tracks are straight lines, in a frame turned so that the jet is at zero azimuth. A track measures a point v twice:
d0 = -x sin(phi) + y cos(phi), and z0 = z - (x cos(phi) + y sin(phi)) sinh(eta). So a fit is linear.
"""

import numpy as np

from jetloom.physics.kinematics import cartesian
from jetloom.ragged import Array, Columns, Ragged, kernel

SINGLE = ("pairs", "tracks", "mass", "energy_fraction", "lxy", "l3d", "significance", "dr")
CHAIN = ("vertices", "single_tracks", "tracks", "mass", "energy_fraction", "significance", "first_l3d", "last_l3d")
_PION, _PROTON, _KSHORT, _LAMBDA = 0.13957, 0.93827, 0.49761, 1.11568
_DISPLACED, _PAIR_CHI2, _TRACK_CHI2, _MOST_MASS, _MERGE_CHI2 = 2.0, 4.5, 10.0, 6.0, 7.0
_AXIS_ERROR, _MOST_FLIGHT = 0.03, 300.0  # of a hadron's direction about the jet's; mm


def secondary_vertices(tracks: Ragged, jet_eta: Array) -> Columns:
    """`sv_*`: one inclusive vertex. `chain_*`: vertices along the line of flight. All are zero where there is none."""
    eta, phi = tracks["eta"].astype(np.float64), tracks["dphi"].astype(np.float64)
    zero, slope = np.zeros_like(phi), np.sinh(eta)
    across = np.stack([-np.sin(phi), np.cos(phi), zero, tracks["d0"]], axis=1) / tracks["d0_error"][:, None]
    along = np.stack([-np.cos(phi) * slope, -np.sin(phi) * slope, zero + 1, tracks["z0_sin_theta"] * np.cosh(eta)], 1)
    along /= (tracks["z0_sin_theta_error"] * np.cosh(eta))[:, None]
    momenta = np.stack(cartesian(tracks["pt"], eta, phi, _PION), axis=1)
    axes = np.stack([1 / np.cosh(jet_eta), np.zeros_like(jet_eta), np.tanh(jet_eta)], axis=1).astype(np.float64)
    found = _all_jets(tracks.offsets, np.stack([across, along], axis=1), momenta, tracks["charge"].astype("f8"), axes)
    return dict(zip([*(f"sv_{name}" for name in SINGLE), *(f"chain_{name}" for name in CHAIN)], found.T, strict=True))


@kernel
def _all_jets(offsets: Array, lines: Array, momenta: Array, charge: Array, axes: Array) -> Array:
    """`lines` [tracks, 2, 4] has each measurement's three coefficients and its value, all over its error."""
    found = np.zeros((len(axes), len(SINGLE) + len(CHAIN)))
    for jet in range(len(axes)):
        own = slice(offsets[jet], offsets[jet + 1])
        chosen, decayed, found[jet, 0] = _pairs(lines[own], momenta[own], charge[own], axes[jet])
        _inclusive(lines[own], momenta[own], np.flatnonzero(chosen & ~decayed), axes[jet], found[jet, : len(SINGLE)])
        _chain(lines[own], momenta[own], np.flatnonzero(~decayed), axes[jet], found[jet, len(SINGLE) :])
    return found


@kernel
def _dot(a: Array, b: Array) -> float:
    return float(a[0] * b[0] + a[1] * b[1] + a[2] * b[2])


@kernel
def _mass(total: Array) -> float:
    return float(np.sqrt(max(total[3] ** 2 - _dot(total, total), 0.0)))


@kernel
def _fit(lines: Array, members: Array) -> tuple[Array, float, Array]:
    """The vertex, its distance from the primary one over its error, and each member's chi-square."""
    normal, pull, chi2 = np.zeros((3, 3)), np.zeros(3), np.zeros(len(members))
    for track in members:
        for line in lines[track]:
            for a in range(3):
                pull[a] += line[a] * line[3]
                for b in range(3):
                    normal[a, b] += line[a] * line[b] + (a == b) * 1e-9  # parallel tracks still give an answer
    inverse = np.empty((3, 3))
    for a in range(3):
        for b in range(3):
            p, q, r, s = (a + 1) % 3, (a + 2) % 3, (b + 1) % 3, (b + 2) % 3
            inverse[a, b] = normal[p, r] * normal[q, s] - normal[p, s] * normal[q, r]
    inverse /= max(_dot(normal[0], inverse[0]), 1e-300)
    vertex, variance = np.array([_dot(inverse[a], pull) for a in range(3)]), 0.0
    for a in range(3):
        variance += vertex[a] * _dot(inverse[a], vertex)
    for place, track in enumerate(members):
        for line in lines[track]:
            chi2[place] += (_dot(line, vertex) - line[3]) ** 2
    return vertex, _dot(vertex, vertex) / np.sqrt(max(variance, 1e-300)), chi2


@kernel
def _pairs(lines: Array, momenta: Array, charge: Array, axis: Array) -> tuple[Array, Array, int]:
    """The tracks in good two-track vertices, those that look like a K0S's, Lambda's or photon's, and how many pairs."""
    chosen, decayed, count = np.zeros(len(lines), np.bool_), np.zeros(len(lines), np.bool_), 0
    displaced = np.flatnonzero(np.hypot(lines[:, 0, 3], lines[:, 1, 3]) > _DISPLACED)
    for place, i in enumerate(displaced):
        for j in displaced[:place]:
            vertex, significance, chi2 = _fit(lines, np.array([i, j]))
            total, flight = momenta[i] + momenta[j], np.sqrt(_dot(vertex, vertex))
            if chi2.sum() > _PAIR_CHI2 or significance < _DISPLACED or _dot(vertex, axis) < 0 or flight > _MOST_FLIGHT:
                continue
            mass, harder = _mass(total), max(momenta[i, 3], momenta[j, 3])
            pointing = _dot(vertex, total) > 0.9995 * flight * np.sqrt(_dot(total, total))
            total[3] += np.sqrt(harder**2 - _PION**2 + _PROTON**2) - harder
            strange = abs(mass - _KSHORT) < 0.018 or abs(_mass(total) - _LAMBDA) < 0.007 or mass < 2 * _PION + 0.003
            if strange and pointing and charge[i] != charge[j]:
                decayed[i] = decayed[j] = True
            elif mass < _MOST_MASS:
                chosen[i], chosen[j], count = True, True, count + 1
    return chosen, decayed, count


@kernel
def _inclusive(lines: Array, momenta: Array, members: Array, axis: Array, out: Array) -> None:
    """One vertex of the `members`, the worst being dropped until they fit and are light enough."""
    while len(members) >= 2:
        vertex, significance, chi2 = _fit(lines, members)
        total, flight = momenta[members].sum(axis=0), np.sqrt(_dot(vertex, vertex))
        if chi2.max() < _TRACK_CHI2 and _mass(total) < _MOST_MASS and flight < _MOST_FLIGHT:
            across = max(np.hypot(vertex[0], vertex[1]), 1e-9)
            deta = np.arcsinh(vertex[2] / across) - np.arcsinh(axis[2] / axis[0])
            out[1], out[2], out[3], out[4] = len(members), _mass(total), total[3] / momenta[:, 3].sum(), across
            out[5], out[6], out[7] = flight, significance, np.hypot(deta, np.arctan2(vertex[1], vertex[0]))
            return
        members = members[np.arange(len(members)) != chi2.argmax()]


@kernel
def _chain(lines: Array, momenta: Array, members: Array, axis: Array, out: Array) -> None:
    """Each track crosses the jet's axis at some distance. The most compatible are merged, the primary vertex first."""
    weight, place = np.zeros(len(members) + 1), np.zeros(len(members) + 1)
    size, total = np.ones(len(members) + 1), np.zeros((len(members) + 1, 4))
    weight[0] = 1e12
    for at, track in enumerate(members):
        a, b, value_a, value_b = (
            _dot(lines[track, 0], axis),
            _dot(lines[track, 1], axis),
            lines[track, 0, 3],
            lines[track, 1, 3],
        )
        own = max(a * a + b * b, 1e-12)
        place[at + 1], total[at + 1] = (a * value_a + b * value_b) / own, momenta[track]
        angle = np.sqrt(max(1 - _dot(momenta[track], axis) ** 2 / _dot(momenta[track], momenta[track]), 1e-8))
        if value_a**2 + value_b**2 > _DISPLACED**2 and 0 < place[at + 1] < _MOST_FLIGHT:
            weight[at + 1] = 1 / (1 / own + (place[at + 1] * min(_AXIS_ERROR / angle, 0.3)) ** 2)
    for _ in range(len(members)):
        alive, best, one, other = np.flatnonzero(weight), _MERGE_CHI2, 0, 0
        for at, j in enumerate(alive):
            for i in alive[:at]:
                chi2 = (place[i] - place[j]) ** 2 / (1 / weight[i] + 1 / weight[j])
                if chi2 < best:
                    best, one, other = chi2, int(i), int(j)
        if not other:
            break
        place[one] = (place[one] * weight[one] + place[other] * weight[other]) / (weight[one] + weight[other])
        weight[one], size[one], weight[other] = weight[one] + weight[other], size[one] + size[other], 0
        total[one] += total[other]
    found = np.flatnonzero(weight)[1:]
    if len(found):
        whole = total[found].sum(axis=0)
        out[0], out[1], out[2] = (size[found] > 1).sum(), (size[found] == 1).sum(), size[found].sum()
        out[3], out[4] = _mass(whole), whole[3] / momenta[:, 3].sum()
        out[5], out[6], out[7] = (
            np.sqrt((place[found] ** 2 * weight[found]).sum()),
            place[found].min(),
            place[found].max(),
        )
