"""The toy calorimeter: one layer of towers, without pile-up."""

import numpy as np

from jetloom.physics import species
from jetloom.physics.kinematics import wrap
from jetloom.ragged import Array, Ragged
from jetloom.simulate.helix import crossing, perigee
from jetloom.study.detector import Detector

RADIUS = 1150.0
MAX_ETA, ETA_CELLS, PHI_CELLS = 3.2, 64, 64
MIN_TOWER_PT = 0.3


def reconstruct_towers(particles: Ragged, detector: Detector, rng: np.random.Generator) -> Ragged:
    """Massless towers with `pt, eta, phi, mass`, each placed at the energy-weighted mean of what hit it."""
    towers, _ = sum_cells(deposits(particles, detector, rng), 1, rng)
    return towers.keep(towers["pt"] > MIN_TOWER_PT)


def deposits(particles: Ragged, detector: Detector, rng: np.random.Generator) -> Ragged:
    """The particles that reach the calorimeter, with their `phi` there, their `deposit` and if `electromagnetic`."""
    visible = (species.kinds(particles["pid"]) & species.INVISIBLE == 0) & (np.abs(particles["pid"]) != 13)
    hit = particles.keep((particles["status"] == 1) & visible & (np.abs(particles["eta"]) < MAX_ETA))
    phi = hit["phi"].copy()
    bent = (hit["charge"] != 0) & (np.hypot(hit["x"], hit["y"]) < RADIUS)
    charged = hit.keep(bent).columns
    phi[bent] = crossing(charged | perigee(charged, detector.field), RADIUS, detector.field)[0]
    hit = hit.with_columns(phi=phi).keep(np.isfinite(phi))  # the softest curl up in the tracker

    energy = np.hypot(hit["pt"] * np.cosh(hit["eta"]), hit["mass"])
    electromagnetic = np.isin(np.abs(hit["pid"]), (11, 22))
    stochastic, constant = np.where(electromagnetic[:, None], detector.em_resolution, detector.hadron_resolution).T
    width = np.sqrt(np.log1p(stochastic**2 / energy + constant**2))
    deposit = detector.energy_scale * energy * rng.lognormal(-(width**2) / 2, width)
    return hit.with_columns(deposit=deposit, electromagnetic=electromagnetic)


def sum_cells(hit: Ragged, fineness: int, rng: np.random.Generator) -> tuple[Ragged, Array]:
    """The cells with a deposit, each `fineness` times narrower than a tower, and the flat index of each hit's cell."""
    n_eta, n_phi, deposit = ETA_CELLS * fineness, PHI_CELLS * fineness, hit["deposit"]
    eta_cell = ((hit["eta"] + MAX_ETA) / (2 * MAX_ETA) * n_eta).astype(np.int64)
    phi_cell = np.minimum(((hit["phi"] + np.pi) / (2 * np.pi) * n_phi).astype(np.int64), n_phi - 1)
    cells, cell = np.unique((hit.row * n_eta + eta_cell) * n_phi + phi_cell, return_inverse=True)
    total = np.bincount(cell, deposit)
    eta, phi = (
        np.bincount(cell, deposit * hit[name]) / total + rng.normal(0, 0.01 / fineness, len(cells))
        for name in ("eta", "phi")
    )
    columns = {"pt": total / np.cosh(eta), "eta": eta, "phi": wrap(phi), "mass": np.zeros(len(cells))}
    return Ragged.from_rows(cells // (n_eta * n_phi), hit.n_rows, columns), cell
