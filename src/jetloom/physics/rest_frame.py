"""A jet's constituents as seen from its rest frame."""

import numpy as np

from jetloom.physics.kinematics import cartesian
from jetloom.ragged import Columns, Ragged

MIN_MASS = 0.1  # GeV. A massless jet has no rest frame, and is boosted as if it had this mass.
_FLOOR = 1e-3  # GeV, for logarithms and directions
COLUMNS = ("px", "py", "pz", "energy", "pt", "eta", "phi", "log_pt", "log_energy", "nx", "ny", "nz")


def rest_frame(parts: Ragged) -> Columns:
    """COLUMNS for `parts` (pt, eta, phi and perhaps mass), in the frame where each row's sum is at rest.

    The jet is first turned to fly along z, with x in the plane of the jet and the beam, since a boost alone would keep
    the jet's azimuth. So `pt` is across the jet's flight, and `nx, ny, nz` is a unit vector.
    """
    px, py, pz, energy = cartesian(parts["pt"], parts["eta"], parts["phi"], parts.columns.get("mass", 0.0))
    jet_x, jet_y, jet_z, jet_energy = (parts.sum(component)[parts.row] for component in (px, py, pz, energy))
    phi, theta = np.arctan2(jet_y, jet_x), np.arctan2(np.hypot(jet_x, jet_y), jet_z)
    outward, y = px * np.cos(phi) + py * np.sin(phi), py * np.cos(phi) - px * np.sin(phi)
    x, along = outward * np.cos(theta) - pz * np.sin(theta), outward * np.sin(theta) + pz * np.cos(theta)

    # A boost along z only rescales the light-cone momenta E + pz and E - pz.
    jet_momentum = np.sqrt(jet_x**2 + jet_y**2 + jet_z**2)
    mass = np.sqrt(np.maximum(jet_energy**2 - jet_momentum**2, MIN_MASS**2))
    factor = np.maximum((jet_energy + jet_momentum) / mass, 1)
    plus, minus = (energy + along) / factor, (energy - along) * factor
    z, energy, pt = (plus - minus) / 2, (plus + minus) / 2, np.hypot(x, y)

    size, floored = np.maximum(np.hypot(pt, z), _FLOOR), np.maximum(pt, _FLOOR)
    polar = pt, np.arcsinh(z / floored), np.arctan2(y, x), np.log(floored), np.log(np.maximum(energy, _FLOOR))
    return dict(zip(COLUMNS, (x, y, z, energy, *polar, x / size, y / size, z / size), strict=True))
