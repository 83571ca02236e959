import numpy as np
import pytest
from helpers import flat, pythia_settings, skimmed
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from jetloom.errors import JetloomError
from jetloom.ragged import Ragged
from jetloom.simulate.helix import crossing, perigee
from jetloom.simulate.silicon import hits
from jetloom.simulate.toy import simulate
from jetloom.study.detector import Detector

PLACE = st.floats(-20, 20)


@given(st.floats(0.5, 50), st.floats(-2.5, 2.5), st.floats(-3.1, 3.1), st.sampled_from([-1, 1]), PLACE, PLACE, PLACE)
def test_helices_follow_the_lorentz_force(pt, eta, phi, charge, x, y, z):
    start = {"pt": pt, "eta": eta, "phi": phi, "charge": charge, "x": x, "y": y, "z": z}
    born = {name: np.array([value]) for name, value in start.items()}
    found = born | perigee(born, 2.0)

    def force(_, state):  # position and direction, against the transverse path
        return [*state[3:], *(0.299792458e-3 * charge / pt * np.cross(state[3:], [0, 0, 2.0]))]

    start = [x, y, z, np.cos(phi), np.sin(phi), np.sinh(eta)]
    follow = {"rtol": 1e-10, "atol": 1e-10, "fun": force}
    start = solve_ivp(t_span=(0, -50), y0=start, **follow).y[:, -1]
    events = [lambda _, s: s[0] * s[3] + s[1] * s[4], lambda _, s: np.hypot(s[0], s[1]) - 300]
    (closest, *_), (out, *_) = solve_ivp(t_span=(0, 500), y0=start, events=events, **follow).y_events
    d0, phi0 = found["d0"][0], found["phi"][0]
    assert [-d0 * np.sin(phi0), d0 * np.cos(phi0), found["z0"][0]] == pytest.approx(closest[:3], abs=1e-4)
    azimuth, height = (value[0] for value in crossing(found, 300, 2.0))
    assert [300 * np.cos(azimuth), 300 * np.sin(azimuth), height] == pytest.approx(out[:3], abs=1e-3)


def test_hits_follow_geometry_and_density():
    columns = {"pt": [50.0] * 4, "eta": [0, 0, 1, 2], "phi": [1, 1.0001, 2, 3], "birth": [0, 0, 0, 60]}
    columns |= {"charge": [1] * 4, "d0": [0] * 4, "z0": [0] * 4}
    tracks = Ragged.from_counts(np.array([4]), {name: np.array(values, float) for name, values in columns.items()})
    found = hits(tracks, Detector(hit_efficiency=1), np.random.default_rng(0))
    assert found["n_pixel_hits"].tolist() == [4, 4, 4, 2]
    assert found["n_innermost_hits"].tolist() == [1, 1, 1, 0]
    assert (found["n_pixel_shared"] + found["n_pixel_split"]).tolist() == [4, 4, 0, 0]
    assert found["n_sct_shared"].tolist() == [8, 8, 0, 0]
    assert not found["n_pixel_holes"].any()


def test_pulls_have_a_unit_core_and_tails(toy_file, tmp_path):
    rows = skimmed(toy_file, tmp_path)
    origin = flat(rows.track_origin)
    for name in ("track_d0_significance", "track_z0_significance"):
        pull = flat(rows[name])[origin == 2]
        assert np.quantile(np.abs(pull), 0.683) == pytest.approx(1.03, abs=0.04)
        assert 0.004 < np.mean(np.abs(pull) > 4) < 0.015  # a Gaussian has 0.00006
        from_b = flat(rows[name])[origin == 3]
        assert np.sum(from_b > 3) > 3 * np.sum(from_b < -3)
    flagged = flat(rows.track_lepton_id) != 0
    assert 0 < flagged[origin == 0].mean() < 0.01 < flagged[origin == 3].mean()
    assert flat(rows.track_n_sct_hits)[origin == 1].mean() == pytest.approx(flat(rows.track_n_sct_hits).mean(), abs=0.1)


def test_a_seed_gives_the_same_skim_and_another_detector_the_same_events(tmp_path):
    def run(seed, **detector):
        simulate(tmp_path / "toy.root", pythia_settings("ttbar"), 10, seed, Detector(**detector))
        return skimmed(tmp_path / "toy.root", tmp_path)

    first, other = run(1), run(1, pileup=0, energy_scale=1.05)
    assert run(1).tolist() == first.tolist()
    assert set(other.event_id.tolist()) == set(first.event_id.tolist())
    assert other.file_id[0] != first.file_id[0]
    assert set(run(2).event_id.tolist()).isdisjoint(first.event_id.tolist())


@pytest.mark.parametrize(("settings", "message"), [(["Top:gg2tbar = on"], "Top:gg2tbar"), ([], "could not start")])
def test_bad_settings_leave_no_file(settings, message, tmp_path):
    with pytest.raises(JetloomError, match=message):
        simulate(tmp_path / "toy.root", settings, 10, 1, Detector())
    assert not list(tmp_path.iterdir())
