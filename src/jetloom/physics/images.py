"""Jet images: constituents centred, rotated and flipped into a standard pose, then summed in pixels."""

import numpy as np
from scipy.sparse import csr_array

from jetloom.physics.kinematics import wrap
from jetloom.ragged import Array, Ragged


def align(parts: Ragged) -> tuple[Array, Array]:
    """Each constituent's x and y, from its `pt`, `eta` and `phi`; one row is one jet.

    The pT-weighted centroid is at the origin, the principal axis lies along x, and the quadrant with the most pT is
    that of positive x and y. A shifted, rotated or mirrored jet therefore has the same coordinates.
    """
    row, pt = parts.row, parts["pt"].astype(np.float64)
    share = pt / np.maximum(parts.sum(pt), np.finfo(float).tiny)[row]
    phi = parts["phi"].astype(np.float64)
    # Azimuths are taken from the jet's own direction, so that a jet across phi = pi stays in one piece.
    phi = wrap(phi - np.arctan2(parts.sum(pt * np.sin(phi)), parts.sum(pt * np.cos(phi)))[row])
    x, y = (values - parts.sum(share * values)[row] for values in (parts["eta"], phi))

    angle = np.arctan2(2 * parts.sum(share * x * y), parts.sum(share * (x**2 - y**2))) / 2
    cos, sin = np.cos(angle)[row], np.sin(angle)[row]
    x, y = cos * x + sin * y, cos * y - sin * x

    quadrants = np.bincount(4 * row + 2 * (x < 0) + (y < 0), pt, minlength=4 * parts.n_rows)
    hardest = quadrants.reshape(-1, 4).argmax(axis=1)[row]
    return np.where(hardest & 2, -x, x).astype(np.float32), np.where(hardest & 1, -y, y).astype(np.float32)


def images(deposits: Ragged, pixels: int, half_width: float) -> csr_array:
    """[jets, pixels * pixels]: the sum of `value` by `x` (the slower index) and `y`. What lies outside is left out."""
    x, y = (np.floor((deposits[axis] + half_width) * (pixels / (2 * half_width))) for axis in "xy")
    inside = (x >= 0) & (x < pixels) & (y >= 0) & (y < pixels)
    places = deposits.row[inside], (x * pixels + y)[inside].astype(np.int64)
    return csr_array((deposits["value"][inside].astype(np.float64), places), shape=(deposits.n_rows, pixels**2))
