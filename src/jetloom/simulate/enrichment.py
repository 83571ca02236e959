"""More events with two b-hadrons close together, for the same time in the detector."""

import numpy as np

from jetloom.physics import species
from jetloom.physics.ancestry import annotate
from jetloom.physics.kinematics import wrap
from jetloom.physics.labels import LABEL_PT, final
from jetloom.ragged import Array, Ragged, spans

NEAR = 2.0  # in dR: the width of an R = 1.0 jet


def has_bb(particles: Ragged) -> Array:
    """Whether each event has two weakly decaying b-hadrons that one large-R jet could hold."""
    hadrons = final(annotate(particles), species.BOTTOM, LABEL_PT)
    one, other = (
        np.repeat(np.arange(hadrons.n_items), hadrons.place),
        spans(hadrons.offsets[hadrons.row], hadrons.place),
    )
    near = (
        np.hypot(hadrons["eta"][one] - hadrons["eta"][other], wrap(hadrons["phi"][one] - hadrons["phi"][other])) < NEAR
    )
    return np.bincount(hadrons.row[one[near]], minlength=particles.n_rows) > 0


def enrich_bb(weight: Array, particles: Ragged, factor: float, rng: np.random.Generator) -> tuple[Array, Ragged]:
    """Keep every such event, and one in `factor` of the others, at that many times its weight."""
    wanted = has_bb(particles)
    kept = np.flatnonzero(wanted | (rng.random(len(weight)) * factor < 1))
    return np.where(wanted, weight, weight * factor)[kept], particles.take_rows(kept)
