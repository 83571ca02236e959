"""The features of tracks and constituents that follow from their measured ones and from their jet.

Each is a function whose parameters name what it needs, so a file that lacks an ingredient lacks just that feature.
"""

from collections.abc import Callable, Iterable

import numpy as np

from jetloom.physics.kinematics import wrap
from jetloom.ragged import Array, Columns, Ragged

Formulas = dict[str, Callable[..., Array]]
_JET = ("jet_pt", "jet_eta", "jet_phi")


def _log(value: Array) -> Array:
    """With a floor: a jet's only constituent is at dR = 0, and PUPPI leaves some with no momentum."""
    floored: Array = np.log(np.maximum(value, 1e-6))
    return floored


def _signed(value: Array, error: Array, side: Array) -> Array:
    """|value| / error, with the lifetime sign: positive if the track crosses the jet's axis ahead of the vertex."""
    significance = np.abs(value) / error
    return np.where(side * value < 0, -significance, significance)


# Ways to pt, eta and phi, for files that store something else. The first that can be used is.
_BASICS: list[tuple[str, Callable[..., Array]]] = [
    ("pt", lambda px, py: np.hypot(px, py)),
    ("eta", lambda pz, pt: np.arcsinh(pz / pt)),
    ("eta", lambda theta: -np.log(np.tan(theta / 2))),
    ("eta", lambda deta, jet_eta: jet_eta + deta),
    ("pt", lambda qoverp, eta: 1 / np.abs(qoverp * np.cosh(eta))),
    ("phi", lambda px, py: np.arctan2(py, px)),
    ("phi", lambda dphi, jet_phi: wrap(jet_phi + dphi)),
    ("charge", lambda qoverp: np.sign(qoverp)),
    ("mass", lambda energy, pt, eta: np.sqrt(np.maximum(energy**2 - (pt * np.cosh(eta)) ** 2, 0))),
]
_PLACE: Formulas = {
    "deta": lambda eta, jet_eta: eta - jet_eta,
    "dphi": lambda phi, jet_phi: wrap(phi - jet_phi),
    "dr": lambda deta, dphi: np.hypot(deta, dphi),
    "log_dr": lambda dr: _log(dr),
    "log_pt_fraction": lambda pt, jet_pt: _log(pt / jet_pt),
}
FORMULAS: dict[str, Formulas] = {
    "track": _PLACE
    | {
        "qoverp": lambda charge, pt, eta: charge / (pt * np.cosh(eta)),
        "z0_sin_theta": lambda z0, eta: z0 / np.cosh(eta),
        "z0_sin_theta_error": lambda z0_error, eta: z0_error / np.cosh(eta),
        "d0_significance": lambda d0, d0_error, dphi: _signed(d0, d0_error, -np.sin(dphi)),
        "z0_significance": lambda z0_sin_theta, z0_sin_theta_error, deta: _signed(
            z0_sin_theta, z0_sin_theta_error, -deta
        ),
    },
    "part": _PLACE
    | {
        "energy": lambda pt, eta, mass: np.hypot(pt * np.cosh(eta), mass),
        "log_pt": lambda pt: _log(pt),
        "log_energy": lambda energy: _log(energy),
        "log_energy_fraction": lambda energy, jet_pt, jet_eta: _log(energy / (jet_pt * np.cosh(jet_eta))),
    },
}


def _needs(formula: Callable[..., Array]) -> tuple[str, ...]:
    return formula.__code__.co_varnames[: formula.__code__.co_argcount]


def derivable(kind: str, measured: Iterable[str]) -> dict[str, Callable[..., Array]]:
    """The features that can be added to the `measured` ones, in order, each with its formula."""
    known, found = {*measured, *_JET}, {}
    for name, formula in [*_BASICS, *FORMULAS[kind].items()]:
        if name not in known and known.issuperset(_needs(formula)):
            known.add(name)
            found[name] = formula
    return found


def derive(kind: str, nodes: Ragged, jets: Columns) -> Ragged:
    """`nodes`, one row for each of `jets`, with every feature that can be derived."""
    known = nodes.columns | {name: jets[name.removeprefix("jet_")][nodes.row] for name in _JET}
    added = derivable(kind, nodes.columns)
    with np.errstate(all="ignore"):  # the skim drops and counts what is not finite
        for name, formula in added.items():
            known[name] = formula(*(known[need] for need in _needs(formula))).astype(np.float32, copy=False)
    return nodes.with_columns(**{name: known[name] for name in added})
