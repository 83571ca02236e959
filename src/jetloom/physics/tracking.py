"""How well tracks are measured, and where they come from along the beam.

Impact parameters follow ATLAS: the point of closest approach is (-d0 sin phi, d0 cos phi, z0) from the primary vertex.
"""

import numpy as np

from jetloom.ragged import Array, Columns, Ragged, kernel

# For electrons and muons: how often one is flagged, and how often a hadron is taken for one.
LEPTON_IDENTIFICATION = {11: (0.80, 0.005), 13: (0.95, 0.003)}
LEPTON_MIN_PT = 2.0


def impact_resolutions(pt: Array, cosh: Array) -> Columns:
    """The part of `resolutions` for d0 and z0, from pT and cosh(eta)."""
    return {
        "d0_error": np.sqrt(0.010**2 + (0.070 / pt) ** 2 * cosh),
        "z0_error": np.sqrt(0.050**2 * cosh + (0.100 / pt) ** 2 * cosh**3),
    }


def resolutions(pt: Array, eta: Array) -> Columns:
    """ATLAS-like errors, each a constant term and a multiple-scattering term. They are fitted to nothing."""
    cosh = np.cosh(eta)
    return impact_resolutions(pt, cosh) | {
        "phi_error": np.sqrt(0.0001**2 + (0.0017 / pt) ** 2 * cosh),
        "theta_error": np.sqrt(0.0005**2 + (0.0015 / pt) ** 2 * cosh) / cosh,
        "qoverp_error": np.sqrt(0.012**2 * cosh + (3.6e-4 * pt) ** 2) / (pt * cosh),
    }


def lepton_id(pid: Array, charge: Array, pt: Array, draw: Array) -> Array:
    """11 or 13 times the charge for a track flagged as an electron or muon, else 0. `draw` is uniform in (0, 1)."""
    electron, muon = (np.where(np.abs(pid) == code, *rates) for code, rates in LEPTON_IDENTIFICATION.items())
    flag = np.select([pt < LEPTON_MIN_PT, draw < electron, draw < electron + muon], [0, 11, 13], 0)
    signed: Array = (flag * np.sign(charge)).astype(np.int8)
    return signed


def association_cone(jet_pt: Array) -> Array:
    """ATLAS's shrinking cone: 0.45 at 20 GeV, and 0.24 far above."""
    return 0.239 + np.exp(-1.22 - 0.0164 * jet_pt.astype(np.float64))


def primary_vertex_z(tracks: Ragged) -> Array:
    """Each event's collision point: the mean z0 of the 1 mm of beam that holds the most pT squared."""
    along = tracks.only("z0", "z0_error", "pt")
    along = along.keep(np.logical_and.reduce([np.isfinite(values) for values in along.columns.values()]))
    along = along.descending(-along["z0"])
    z0, error, pt = (along[name].astype(np.float64) for name in ("z0", "z0_error", "pt"))
    # The cap keeps one hard, displaced or mismeasured track from outvoting a collision.
    return _densest(along.offsets, z0, error, np.minimum(pt, 10.0) ** 2)


@kernel
def _densest(offsets: Array, z0: Array, error: Array, weight: Array) -> Array:
    vertex = np.zeros(len(offsets) - 1)
    for event in range(len(vertex)):
        best = total = moment = 0.0
        low = offsets[event]
        for high in range(offsets[event], offsets[event + 1]):
            total, moment = total + weight[high], moment + weight[high] * z0[high]
            while z0[high] - z0[low] > 1.0:
                total, moment, low = total - weight[low], moment - weight[low] * z0[low], low + 1
            if total > best:
                best, vertex[event] = total, moment / total
        for _ in range(4):  # refit with soft weights, so that displaced tracks pull little
            total = moment = 0.0
            for track in range(offsets[event], offsets[event + 1]):
                pull = (z0[track] - vertex[event]) / error[track]
                trust = 1 / (error[track] * (1 + (pull / 3) ** 2)) ** 2
                total, moment = total + trust, moment + trust * z0[track]
            if total > 0:
                vertex[event] = moment / total
    return vertex
