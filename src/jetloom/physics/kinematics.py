"""Four-vectors as flat columns, and matching by angular distance."""

from typing import Any

import numpy as np

from jetloom.loops import loop
from jetloom.ragged import Array, Columns, Ragged

ALONG_BEAM = 999.9  # the eta given to anything without transverse momentum, as in Delphes


def wrap(angle: Array) -> Array:
    """The same angle, in [-pi, pi]."""
    wrapped: Array = angle - 2 * np.pi * np.rint(angle / (2 * np.pi))
    return wrapped


def cartesian(pt: Array, eta: Array, phi: Array, mass: Array | float = 0.0) -> tuple[Array, Array, Array, Array]:
    """px, py, pz and energy, in float64."""
    pt, phi = pt.astype(np.float64), phi.astype(np.float64)
    pz = pt * np.sinh(eta.astype(np.float64).clip(-50, 50))
    return pt * np.cos(phi), pt * np.sin(phi), pz, np.sqrt(pt**2 + pz**2 + np.square(mass, dtype=np.float64))


def polar(px: Array, py: Array, pz: Array, energy: Array) -> Columns:
    """pt, eta, phi and mass. A mass that rounding makes imaginary is zero."""
    pt = np.hypot(px, py)
    eta = np.where(pt > 0, np.arcsinh(pz / np.where(pt > 0, pt, 1)), np.copysign(ALONG_BEAM, pz))
    mass = np.sqrt(np.maximum(energy**2 - pt**2 - pz**2, 0))
    return {"pt": pt, "eta": eta, "phi": np.arctan2(py, px), "mass": mass}


def nearest(jets: Ragged, items: Ragged, radius: Array | float) -> Array:
    """For each item, the flat index of the nearest jet of its event that has it within `radius`, or -1."""
    reach, found = np.broadcast_to(radius, jets.n_items).astype(np.float64), np.empty(items.n_items, np.int64)
    _nearest(*_directions(jets), reach, *_directions(items), np.empty(items.counts.max(initial=0)), found)
    return found


def _directions(items: Ragged) -> tuple[Array, Array, Array]:
    return items.offsets, items["eta"], items["phi"]


@loop
def _nearest(
    jet_offsets: Array,
    jet_eta: Array,
    jet_phi: Array,
    reach: Array,
    offsets: Array,
    eta: Array,
    phi: Array,
    best: Array,
    found: Array,
) -> None:
    for event in range(len(offsets) - 1):
        own = slice(offsets[event], offsets[event + 1])
        found[own], best[: own.stop - own.start] = -1, np.inf
        for jet in range(jet_offsets[event], jet_offsets[event + 1]):
            _claim(
                jet,
                np.float64(jet_eta[jet]),
                np.float64(jet_phi[jet]),
                reach[jet],
                eta[own],
                phi[own],
                best,
                found[own],
            )


def _claim(
    jet: int, jet_eta: Any, jet_phi: Any, reach: float, eta: Array, phi: Array, best: Array, found: Array
) -> None:
    """Free of branches, so that it runs on several items at once."""
    for item in range(len(eta)):
        distance = (eta[item] - jet_eta) ** 2 + (np.pi - abs(abs(phi[item] - jet_phi) - np.pi)) ** 2
        closer = (distance < reach**2) & (distance < best[item])
        best[item] = distance if closer else best[item]
        found[item] = jet if closer else found[item]


def count_per_jet(jet_of_item: Array, n_jets: int, weights: Array | None = None) -> Array:
    """How many items, or how much of their `weights`, each jet was given."""
    return np.bincount(jet_of_item + 1, weights, minlength=n_jets + 1)[1:]
