import numpy as np
import pytest
import vector
from hypothesis import given
from hypothesis import strategies as st

from jetloom.physics.rest_frame import rest_frame
from jetloom.ragged import Ragged


def random_parts(counts, seed, eta=0.0, phi=0.0):
    rng, size = np.random.default_rng(seed), sum(counts)
    columns = {"pt": rng.lognormal(2, 1.5, size), "mass": rng.choice([0, 0.14], size)}
    columns |= {"eta": eta + rng.normal(0, 0.2, size), "phi": phi + rng.normal(0, 0.2, size)}
    return Ragged.from_counts(np.array(counts), columns)


@given(st.integers(0, 1000), st.floats(-2.5, 2.5), st.floats(-3.1, 3.1))
def test_the_rest_frame_is_a_turn_and_a_boost_by_the_vector_library(seed, eta, phi):
    parts = random_parts([5, 0, 40], seed, eta, phi)
    found = rest_frame(parts)
    for row in (0, 2):
        own = parts.row == row
        particles = vector.array({name: values[own] for name, values in parts.columns.items()})
        jet = particles.sum()
        jet = vector.obj(**{name: float(getattr(jet, name)) for name in ("px", "py", "pz", "E")})
        expected = particles.boostCM_of_p4(jet).rotateZ(-jet.phi).rotateY(-jet.theta)
        for name in ("px", "py", "pz", "energy", "pt", "eta", "phi"):
            assert found[name][own] == pytest.approx(getattr(expected, name), abs=1e-5)
        assert found["energy"][own].sum() == pytest.approx(jet.mass)
        assert found["nz"][own] == pytest.approx(expected.costheta)
    assert [parts.sum(found[name]) for name in ("px", "py", "pz")] == pytest.approx(np.zeros((3, 3)), abs=1e-7)


def test_the_jets_azimuth_is_gone():
    here, there = (rest_frame(random_parts([20], 0, 1.0, phi)) for phi in (0.3, -2.9))
    for name, values in here.items():
        assert values == pytest.approx(there[name], abs=1e-8)


def test_jets_without_mass_or_momentum_stay_finite():
    columns = {"pt": np.array([300.0, 100, 200, 0]), "eta": np.full(4, 0.5), "phi": np.ones(4)}
    assert all(
        np.isfinite(values).all() for values in rest_frame(Ragged.from_counts(np.array([1, 2, 1]), columns)).values()
    )
