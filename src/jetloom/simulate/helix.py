"""Charged particles in a solenoid's field."""

import numpy as np

from jetloom.physics.kinematics import wrap
from jetloom.ragged import Array, Columns

_GEV_PER_TESLA_MM = 0.299792458e-3


def bending_radius(pt: Array, charge: Array, field: float) -> Array:
    """In mm; positive for a particle that turns clockwise, seen from +z."""
    radius: Array = pt / (_GEV_PER_TESLA_MM * field * charge)
    return radius


def perigee(particles: Columns, field: float) -> Columns:
    """`d0`, `z0` and `phi` at the closest approach to the beam, for particles born at `x, y, z`."""
    radius, phi = bending_radius(particles["pt"], particles["charge"], field), particles["phi"]
    centre_x, centre_y = particles["x"] + radius * np.sin(phi), particles["y"] - radius * np.cos(phi)
    turn = np.sign(radius)
    phi0 = np.arctan2(turn * centre_x, -turn * centre_y)
    path = radius * wrap(phi0 - phi)  # in the transverse plane, from the perigee to the birthplace
    return {
        "d0": radius - turn * np.hypot(centre_x, centre_y),
        "z0": particles["z"] - path * np.sinh(particles["eta"]),
        "phi": phi0,
    }


def crossing(tracks: Columns, layer: float, field: float) -> tuple[Array, Array]:
    """The azimuth and z at which tracks, given at their perigee, leave a cylinder; NaN if they never cross it."""
    radius, d0, phi0 = bending_radius(tracks["pt"], tracks["charge"], field), tracks["d0"], tracks["phi"]
    with np.errstate(invalid="ignore"):
        turned = 2 * np.sign(radius) * np.arcsin(np.sqrt((layer**2 - d0**2) / (4 * radius * (radius - d0))))
    along, across = radius * np.sin(turned), d0 - radius * (1 - np.cos(turned))
    return wrap(phi0 + np.arctan2(across, along)), tracks["z0"] + radius * turned * np.sinh(tracks["eta"])
