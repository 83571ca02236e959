"""A jet's Cambridge/Aachen history, read from its last merge down: kT distances by branch, and the mass-drop tag."""

import numpy as np

from jetloom.physics.kinematics import cartesian
from jetloom.ragged import Array, Ragged, kernel

BRANCH_LENGTHS = (20, 10, 10)
MASS_DROP, MIN_SYMMETRY = 0.67, 0.09
# The columns of a history, which has a row for each constituent and then one for each merge.
_PX, _PY, _PZ, _E, _PT2, _RAPIDITY, _PHI = range(7)


def decluster(parts: Ragged, radius: float) -> tuple[Array, Array]:
    """The mass-drop-tagged mass [jets], in GeV and zero without a tag, and kT distances [jets, 40], in GeV^2.

    The constituents (`pt`, `eta`, `phi` and perhaps `mass`) are clustered with `radius`, and the hardest jet is undone.
    A distance is min(pT^2) dR^2 / R^2. The first branch follows the harder child from the root; the second and third
    do the same from the two hardest of the children that it left behind. Each is cut or padded with zeros.
    """
    parts = parts.keep(parts["pt"] > 0)
    vectors = cartesian(parts["pt"], parts["eta"], parts["phi"], parts.columns.get("mass", 0.0))
    return _decluster(parts.offsets, np.column_stack(vectors), float(radius))


@kernel
def _decluster(offsets: Array, vectors: Array, radius: float) -> tuple[Array, Array]:
    masses, distances = np.zeros(len(offsets) - 1), np.zeros((len(offsets) - 1, sum(BRANCH_LENGTHS)))
    for jet in range(len(offsets) - 1):
        if offsets[jet + 1] == offsets[jet]:
            continue
        history, children, root = _cluster(vectors[offsets[jet] : offsets[jet + 1]], radius)
        masses[jet] = _mass_drop(history, children, root)
        starts, first = _branch_starts(history, children, root), 0
        for branch, length in enumerate(BRANCH_LENGTHS):
            at = starts[branch]
            for step in range(first, first + length):
                if at < 0 or children[at, 0] < 0:
                    break
                distances[jet, step] = _kt2(history, children[at]) / radius**2
                at = children[at, 0]
            first += length
    return masses, distances


@kernel
def _cluster(vectors: Array, radius: float) -> tuple[Array, Array, int]:
    """The history, each entry's children (the harder first, or -1), and the entry that is the hardest jet."""
    size = len(vectors)
    history, children = np.zeros((2 * size, 7)), np.full((2 * size, 2), -1)
    for entry in range(size):
        _add(history[entry], vectors[entry])
    # Each open entry remembers its nearest neighbour, which makes the whole quadratic in the size and not cubic.
    # A close pair need only be known to one of its members, so a new entry is offered to nobody.
    is_open, nearest, gap = np.arange(2 * size) < size, np.full(2 * size, -1), np.zeros(2 * size)
    for merged in range(size, 2 * size):
        a, hardest = -1, -1
        for entry in range(merged):
            if is_open[entry]:
                if nearest[entry] < 0 or not is_open[nearest[entry]]:
                    nearest[entry], gap[entry] = _nearest(history, is_open, entry)
                a = entry if a < 0 or gap[entry] < gap[a] else a
                hardest = entry if hardest < 0 or history[entry, _PT2] > history[hardest, _PT2] else hardest
        if gap[a] >= radius**2:
            break
        b = nearest[a]
        _add(history[merged], history[a])
        _add(history[merged], history[b])
        children[merged, 0], children[merged, 1] = (a, b) if history[a, _PT2] >= history[b, _PT2] else (b, a)
        is_open[a], is_open[b], is_open[merged] = False, False, True
    return history, children, hardest


@kernel
def _add(entry: Array, vector: Array) -> None:
    for component in (_PX, _PY, _PZ, _E):
        entry[component] += vector[component]
    pt2, pz = entry[_PX] ** 2 + entry[_PY] ** 2, entry[_PZ]
    entry[_PT2], entry[_PHI] = pt2, np.arctan2(entry[_PY], entry[_PX])
    entry[_RAPIDITY] = np.arcsinh(pz / np.sqrt(max(entry[_E] ** 2 - pz**2, pt2)))


@kernel
def _dr2(history: Array, a: int, b: int) -> float:
    dphi = np.pi - abs(abs(history[a, _PHI] - history[b, _PHI]) - np.pi)
    return float((history[a, _RAPIDITY] - history[b, _RAPIDITY]) ** 2 + dphi**2)


@kernel
def _nearest(history: Array, is_open: Array, entry: int) -> tuple[int, float]:
    found, least = -1, np.inf
    for other in range(len(is_open)):
        distance = _dr2(history, entry, other) if is_open[other] and other != entry else np.inf
        if distance < least:
            found, least = other, distance
    return found, least


@kernel
def _kt2(history: Array, pair: Array) -> float:
    return float(history[pair[1], _PT2] * _dr2(history, pair[0], pair[1]))


@kernel
def _mass2(entry: Array) -> float:
    return float(max(entry[_E] ** 2 - entry[_PT2] - entry[_PZ] ** 2, 0.0))


@kernel
def _mass_drop(history: Array, children: Array, at: int) -> float:
    """Follow the heavier child until a merge is both a large drop in mass and not too lopsided."""
    while children[at, 0] >= 0:
        a, b = children[at]
        mass2, heavier = _mass2(history[at]), a if _mass2(history[a]) >= _mass2(history[b]) else b
        if _mass2(history[heavier]) < MASS_DROP**2 * mass2 and _kt2(history, children[at]) > MIN_SYMMETRY * mass2:
            return float(np.sqrt(mass2))
        at = heavier
    return 0.0


@kernel
def _branch_starts(history: Array, children: Array, root: int) -> tuple[int, int, int]:
    """The root, then the two hardest of the softer children along its branch, or -1."""
    at, second, third = root, -1, -1
    while children[at, 0] >= 0:
        at, softer = children[at]
        if second < 0 or history[softer, _PT2] > history[second, _PT2]:
            second, third = softer, second
        elif third < 0 or history[softer, _PT2] > history[third, _PT2]:
            third = softer
    return root, second, third
