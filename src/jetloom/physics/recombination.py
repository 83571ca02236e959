"""Sequential recombination of a few hundred inputs, for what fastjet's Python interface lacks or does slowly."""

import numpy as np

from jetloom.physics.kinematics import cartesian, polar
from jetloom.ragged import Array, Ragged, kernel

KT, ANTI_KT = 1, -1
BEAM = -1


def momenta_of(items: Ragged) -> Array:
    """[items, 4]: px, py, pz and energy."""
    return np.stack(cartesian(items["pt"], items["eta"], items["phi"], items.columns.get("mass", 0.0)), axis=1)


@kernel
def recombine(
    offsets: Array, momenta: Array, power: int, radii: tuple[float, float, float], winner_takes_all: bool
) -> tuple[Array, Array, Array, Array]:
    """Cluster each row by d_ij = min(pT^2p) dR^2 and d_iB = pT^2p R^2, with R = rho / pT clipped: `radii` is rho, and
    the least and the most R.

    A row of n inputs takes n steps. For each step, at the row's own places, it returns the flat index of the input
    that `left`, that of the one that it `joined` (or BEAM), the `distance`, and the `merged` momentum, which `joined`
    carries from then on. dR is in rapidity.
    """
    size = len(momenta)
    left, joined, distance, merged = np.zeros(size, np.int64), np.zeros(size, np.int64), np.zeros(size), momenta.copy()
    p, y, phi, scale, beam = momenta.copy(), np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(size)
    near, gap, alive = np.zeros(size, np.int64), np.zeros(size), np.arange(size)

    def describe(i: int) -> None:
        pt2 = max(p[i, 0] ** 2 + p[i, 1] ** 2, 1e-30)
        mass2 = max(p[i, 3] ** 2 - pt2 - p[i, 2] ** 2, 0.0)
        y[i], phi[i] = np.arcsinh(p[i, 2] / np.sqrt(pt2 + mass2)), np.arctan2(p[i, 1], p[i, 0])
        scale[i] = pt2 if power > 0 else 1 / pt2
        beam[i] = scale[i] * min(max(radii[0] / np.sqrt(pt2), radii[1]), radii[2]) ** 2

    def separation(i: int, j: int) -> float:
        return float((y[i] - y[j]) ** 2 + (np.pi - abs(abs(phi[i] - phi[j]) - np.pi)) ** 2)

    def search(i: int, first: int, end: int) -> None:
        """The smallest d_ij of all is between some input and its nearest in angle."""
        best, least = BEAM, np.inf
        for place in range(first, end):
            if alive[place] != i and (apart := separation(i, alive[place])) < least:
                best, least = alive[place], apart
        near[i], gap[i] = best, least

    for row in range(len(offsets) - 1):
        first, end = offsets[row], offsets[row + 1]
        for i in range(first, end):
            describe(i)
        for i in range(first, end):
            search(i, first, end)
        for step in range(offsets[row], offsets[row + 1]):
            at, least = first, np.inf
            for place in range(first, end):
                if (own := min(scale[alive[place]] * gap[alive[place]], beam[alive[place]])) < least:
                    at, least = place, own
            i, end = alive[at], end - 1
            alive[at] = alive[end]
            j = near[i] if scale[i] * gap[i] < beam[i] else BEAM
            if j != BEAM and winner_takes_all:
                pt_i, pt_j = np.hypot(p[i, 0], p[i, 1]), np.hypot(p[j, 0], p[j, 1])
                p[j] = p[i] * (1 + pt_j / pt_i) if pt_i > pt_j else p[j] * (1 + pt_i / max(pt_j, 1e-30))
            elif j != BEAM:
                p[j] += p[i]
            left[step], joined[step], distance[step], merged[step] = i, j, least, p[i if j == BEAM else j]
            if j != BEAM:
                describe(j)
                search(j, first, end)
            for place in range(first, end):
                k = alive[place]
                if k != j and (near[k] == i or (near[k] == j and j != BEAM)):
                    search(k, first, end)
                elif k != j and j != BEAM and (apart := separation(k, j)) < gap[k]:
                    near[k], gap[k] = j, apart
    return left, joined, distance, merged


def inclusive_jets(inputs: Ragged, power: int, radii: tuple[float, float, float]) -> tuple[Ragged, Array]:
    """Every row's jets by falling pT, with their `size`, and the flat index of the jet that took each input."""
    left, joined, _, merged = recombine(inputs.offsets, momenta_of(inputs), power, radii, False)
    root = np.empty(inputs.n_items, np.int64)
    root[left] = np.where(joined == BEAM, left, joined)
    while (root != root[root]).any():
        root = root[root]
    steps = Ragged(inputs.offsets, polar(*merged.T) | {"root": left}).keep(joined == BEAM)
    jets, jet_of_root = steps.descending(steps["pt"]), np.zeros(inputs.n_items, np.int64)
    jet_of_root[jets.columns.pop("root")] = np.arange(jets.n_items)
    return jets.with_columns(size=np.bincount(jet_of_root[root], minlength=jets.n_items)), jet_of_root[root]
