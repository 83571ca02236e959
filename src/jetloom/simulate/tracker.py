"""The toy tracker: the event's charged particles, pile-up and fakes, all measured alike."""

import numpy as np

from jetloom.physics.kinematics import wrap
from jetloom.physics.origins import FAKE_LINK, PILEUP_LINK
from jetloom.physics.tracking import lepton_id, resolutions
from jetloom.ragged import Columns, Ragged
from jetloom.simulate.helix import perigee
from jetloom.simulate.silicon import PIXEL_RADII, hits
from jetloom.study.detector import Detector

MIN_PT, MAX_ETA, MIN_HITS = 0.5, 2.5, 7
_PILEUP_TRACKS, _PILEUP_SLOPE = 11.0, 0.55  # for each collision, within the acceptance; GeV above MIN_PT
_PILEUP_WINDOW = 10.0  # mm of z0 sin theta: pile-up further from the hard scatter is not kept
_HELIX = ("pt", "eta", "phi", "charge", "d0", "z0", "birth", "pid", "particle")


def reconstruct_tracks(particles: Ragged, detector: Detector, rng: np.random.Generator) -> Ragged:
    """Tracks with the columns of `readers.toy`, measured from the hard scatter, which is at the origin."""
    real = Ragged.merge([_charged(particles, detector), _pileup(particles.n_rows, detector, rng)])
    real = real.with_columns(**hits(real, detector, rng))
    efficiency = np.where(np.abs(real["pid"]) == 13, 0.99, detector.track_efficiency - 0.02 * real["eta"] ** 2)
    found = Ragged.merge([real.keep(rng.random(real.n_items) < efficiency), _fakes(real, detector, rng)])
    found = found.keep(found["n_pixel_hits"] + found["n_sct_hits"] >= MIN_HITS)
    tracks = Ragged(found.offsets, _measure(found.columns, detector, rng))
    return tracks.descending(tracks["pt"])  # so that their order does not tell their origin


def _charged(particles: Ragged, detector: Detector) -> Ragged:
    accepted = (particles["pt"] > MIN_PT) & (np.abs(particles["eta"]) < MAX_ETA)
    charged = (particles["status"] == 1) & (particles["charge"] != 0)
    seen = particles.with_columns(particle=particles.place).keep(charged & accepted)
    return seen.with_columns(**perigee(seen.columns, detector.field), birth=np.hypot(seen["x"], seen["y"])).only(
        *_HELIX
    )


def _pileup(n_events: int, detector: Detector, rng: np.random.Generator) -> Ragged:
    event = np.repeat(np.arange(n_events), rng.poisson(detector.pileup, n_events))
    z = rng.normal(0, detector.beam_length, len(event)) - rng.normal(0, detector.beam_length, n_events)[event]
    collision = np.repeat(np.arange(len(event)), rng.geometric(1 / _PILEUP_TRACKS, len(event)))
    eta = rng.uniform(-MAX_ETA, MAX_ETA, len(collision))
    near = np.abs(z[collision]) < _PILEUP_WINDOW * np.cosh(eta)
    collision, count = collision[near], np.count_nonzero(near)
    columns = {
        "pt": MIN_PT + rng.exponential(_PILEUP_SLOPE, count),
        "eta": eta[near],
        "phi": rng.uniform(-np.pi, np.pi, count),
        "charge": rng.choice([-1.0, 1.0], count),
        "d0": np.zeros(count),
        "z0": z[collision],
        "birth": np.zeros(count),
        "pid": np.full(count, 211),
        "particle": np.full(count, PILEUP_LINK),
    }
    return Ragged.from_rows(event[collision], n_events, columns)


def _fakes(real: Ragged, detector: Detector, rng: np.random.Generator) -> Ragged:
    """Wrong combinations of hits: each starts from a real track, most often one in a merged cluster, and strays."""
    crowded = real["n_pixel_shared"] + real["n_pixel_split"] + real["n_sct_shared"] > 0
    seeds = real.keep(rng.random(real.n_items) < detector.fake_rate * np.where(crowded, 10, 1))
    count = seeds.n_items
    return seeds.with_columns(
        pt=np.maximum(seeds["pt"] * rng.lognormal(0, 0.7, count), MIN_PT),
        eta=seeds["eta"] + rng.normal(0, 0.005, count),
        phi=seeds["phi"] + rng.normal(0, 0.005, count),
        charge=rng.choice([-1.0, 1.0], count),
        d0=seeds["d0"] + rng.laplace(0, 0.2, count),
        z0=seeds["z0"] + rng.laplace(0, 0.5, count),
        pid=np.full(count, 211),
        particle=np.full(count, FAKE_LINK),
    )


def _measure(true: Columns, detector: Detector, rng: np.random.Generator) -> Columns:
    count = len(true["pt"])
    errors = resolutions(true["pt"], true["eta"])
    # The further out the first hit, the longer the extrapolation; a shared cluster has a worse position.
    worse = true["first_radius"] / PIXEL_RADII[0] * np.where(true["n_innermost_shared"] > 0, 1.5, 1.0)
    for name in ("d0_error", "z0_error"):
        errors[name] = errors[name] * worse * detector.impact_parameter_scale
    tail = np.where(rng.random(count) < detector.tail_fraction, detector.tail_width, 1.0)
    noise = {name.removesuffix("_error"): error * tail * rng.normal(size=count) for name, error in errors.items()}

    theta = 2 * np.arctan(np.exp(-true["eta"])) + noise["theta"]
    qoverp = true["charge"] / (true["pt"] * np.cosh(true["eta"])) + noise["qoverp"]
    pt, charge = np.sin(theta) / np.abs(qoverp), np.sign(qoverp).astype(np.int8)
    measured = {
        "pt": pt,
        "eta": -np.log(np.tan(theta / 2)),
        "phi": wrap(true["phi"] + noise["phi"]),
        "charge": charge,
        "d0": true["d0"] + noise["d0"],
        "z0": true["z0"] + noise["z0"],
        "lepton_id": lepton_id(true["pid"], charge, pt, rng.random(count)),
        "particle": true["particle"],
    }
    return measured | errors | {name: values for name, values in true.items() if name.startswith("n_")}
