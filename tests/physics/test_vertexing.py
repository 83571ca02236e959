import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from jetloom.graphs.store import Stored
from jetloom.physics.components import union_find
from jetloom.physics.kinematics import cartesian
from jetloom.physics.vertexing import secondary_vertices
from jetloom.ragged import Ragged

JET_ETA = 0.8
AXIS = np.array([1 / np.cosh(JET_ETA), 0, np.tanh(JET_ETA)])


def tracks_from(*groups):
    """Exact lines, from each group's distance along the jet's axis and its tracks' (pt, deta, dphi, charge)."""
    x, y, z = np.array([distance * AXIS for distance, tracks in groups for _ in tracks]).T
    pt, deta, phi, charge = np.array([track for _, tracks in groups for track in tracks], float).T
    eta = JET_ETA + deta
    z0 = z - (x * np.cos(phi) + y * np.sin(phi)) * np.sinh(eta)
    columns = {"pt": pt, "eta": eta, "dphi": phi, "charge": charge, "d0": y * np.cos(phi) - x * np.sin(phi)}
    columns |= {"z0_sin_theta": z0 / np.cosh(eta), "d0_error": 0 * pt + 0.01, "z0_sin_theta_error": 0 * pt + 0.02}
    return Ragged.from_counts(np.array([len(pt)]), columns)


def found(tracks):
    return {name: values[0] for name, values in secondary_vertices(tracks, np.array([JET_ETA])).items()}


PROMPT = (0, [(5, 0.1, 0.2, 1), (3, -0.2, 0.1, -1)])
DECAY = [(9, 0.1, 0.15, 1), (6, -0.15, -0.1, -1), (4, 0.05, -0.25, 1)]


def test_a_decay_is_found_where_it_is_with_its_mass():
    tracks = tracks_from(PROMPT, (4.0, DECAY))
    px, py, pz, energy = (each[2:].sum() for each in cartesian(tracks["pt"], tracks["eta"], tracks["dphi"], 0.13957))
    own = found(tracks)
    for kind in ("sv", "chain"):
        assert (own[f"{kind}_tracks"], own[f"{kind}_mass"]) == pytest.approx(
            (3, (energy**2 - px**2 - py**2 - pz**2) ** 0.5)
        )
    assert (own["sv_pairs"], own["sv_l3d"], own["chain_first_l3d"], own["sv_dr"]) == pytest.approx(
        (3, 4, 4, 0), abs=1e-5
    )


def test_a_cascade_gives_two_vertices_along_the_axis():
    own = found(tracks_from(PROMPT, (2.0, DECAY), (9.0, [(5, 0.2, -0.1, 1), (4, -0.1, 0.22, 1)])))
    assert (own["chain_vertices"], own["chain_first_l3d"], own["chain_last_l3d"]) == pytest.approx((2, 2, 9))


@pytest.mark.parametrize("groups", [[PROMPT], [PROMPT, (-4.0, DECAY)]], ids=["prompt", "behind the jet"])
def test_there_is_no_vertex(groups):
    assert not any(found(tracks_from(*groups)).values())


def test_a_kshort_is_not_a_vertex_but_two_like_charges_of_its_mass_are():
    half = np.arcsin(np.sqrt(0.49761**2 / 4 - 0.13957**2) / 3)
    for charge, tracks in ((-1, 0), (1, 2)):
        assert found(tracks_from(PROMPT, (20.0, [(3, 0, half, 1), (3, 0, -half, charge)])))["sv_tracks"] == tracks


def test_most_simulated_b_jets_have_a_vertex_and_few_light_jets_do(toy_cache):
    jets = Stored(toy_cache / "train.parquet", "cache").read()
    has_one = secondary_vertices(jets.nodes["track"], jets["eta"])["sv_tracks"] > 0
    assert has_one[jets["label"] == 0].mean() > 0.7
    assert has_one[jets["label"] == 2].mean() < 0.15


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)), max_size=25))
def test_union_find_gives_scipys_components(links):
    one, other = np.array(links, np.int64).reshape(-1, 2).T.copy()
    group = connected_components(coo_array((np.ones(len(one)), (one, other)), shape=(20, 20)), directed=False)[1]
    assert union_find(20, one, other).tolist() == [np.flatnonzero(group == own)[0] for own in group]
