"""Delphes's real programs. These tests are skipped unless DELPHES_HOME or the PATH has them."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from helpers import FLAVOURS

from jetloom import shipped
from jetloom.cli.study import job
from jetloom.errors import JetloomError
from jetloom.graphs.store import Stored
from jetloom.planning.plan import plan_study
from jetloom.study.load import load_study

needs_delphes = pytest.mark.skipif(
    not (os.environ.get("DELPHES_HOME") or shutil.which("DelphesPythia8")), reason="Delphes is not installed"
)
TTBAR = {"process": "ttbar", "settings": "PartonLevel:MPI = off", "events": 30, "detector": "delphes"}


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def skims(**simulate):
    study = {
        "samples": {"own": {"simulate": simulate}},
        "classes": FLAVOURS,
        "models": {"net": {"architecture": "gn1"}},
    }
    Path("study.yaml").write_text(yaml.safe_dump(study))
    jobs = plan_study(load_study([Path("study.yaml")])).jobs
    made = [each for each in jobs.by_key.values() if each.stage in ("simulate", "delphes", "skim")]
    for each in made:
        job(Path(jobs.call_file(each)))
    return [Stored(each.out, "skim") for each in made if each.stage == "skim"]


@needs_delphes
def test_our_card_gives_seeded_shards_of_measured_tracks():
    first, second = skims(**TTBAR | {"events": 60, "events_per_job": 30})
    rows = first.read()
    assert set(rows["event_id"]).isdisjoint(second.read()["event_id"])
    assert np.quantile(np.abs(rows["track_d0_significance"][rows["track_origin"] == 2]), 0.683) == pytest.approx(
        1, abs=0.15
    )
    from_b = rows["track_d0_significance"][rows["track_origin"] == 3]
    assert np.sum(from_b > 3) > 2 * np.sum(from_b < -3)
    assert not first.metadata["cutflow"]["notes"]  # nothing had to be smeared
    assert 300 < first.metadata["files"][0]["details"]["cross_section"] < 900
    again = skims(**TTBAR)[0].read()
    assert all((again[name] == rows[name]).all() for name in rows.names)


@needs_delphes
def test_a_users_card_that_sources_another_sees_the_same_events():
    shutil.copy(shipped.find("detector", "delphes"), "base.tcl")
    Path("mine.tcl").write_text("source base.tcl\nset Jets::ParameterR 0.6\n")
    ours, wider = (skims(**TTBAR | {"detector": card})[0].read() for card in ("delphes", "mine.tcl"))
    assert set(wider["event_id"]) == set(ours["event_id"])
    assert wider.nodes["part"].counts.mean() > 1.1 * ours.nodes["part"].counts.mean()


@needs_delphes
def test_a_bad_card_is_an_error_and_leaves_no_file():
    Path("bad.tcl").write_text("set ExecutionPath Missing\n")
    with pytest.raises(JetloomError, match=r"(?s)DelphesPythia8 failed.*Missing"):
        skims(**TTBAR | {"detector": "bad.tcl"})
    assert not list(Path("results").rglob("*.root"))


def write_lhe():
    """Five events of u ubar to b bbar."""
    event = """<event>
4 1 1.0 100 0.0078 0.118
2 -1 0 0 501 0 0 0 {e} {e} 0 0 9
-2 -1 0 0 0 502 0 0 -{e} {e} 0 0 9
5 1 1 2 501 0 {p} 0 0 {e} 4.8 0 9
-5 1 1 2 0 502 -{p} 0 0 {e} 4.8 0 9
</event>
"""
    events = "".join(event.format(e=e, p=(e**2 - 4.8**2) ** 0.5) for e in range(100, 150, 10))
    head = '<LesHouchesEvents version="1.0">\n<init>\n2212 2212 6500 6500 0 0 0 0 3 1\n2.5 0.1 1.0 1\n</init>\n'
    Path("events.lhe").write_text(f"{head}{events}</LesHouchesEvents>\n")


@pytest.mark.parametrize("detector", ["toy", pytest.param("delphes", marks=needs_delphes)])
def test_les_houches_files_are_showered_to_their_end(detector):
    write_lhe()
    (skim,) = skims(lhe="*.lhe", detector=detector)
    assert skim.metadata["files"][0]["events"] == 5
    assert skim.metadata["files"][0]["details"]["cross_section"] == pytest.approx(2.5)
    assert np.sum(skim.read()["HadronConeExclTruthLabelID"] == 5) >= 8


def hepmc3_event(number, pions):
    yield from (f"E {number} 2 5", "U GEV MM", "W 1.0", "P 1 0 2212 0 0 6500 6500 0.938 4")
    yield from ("V -1 0 [1]", "P 2 -1 521 90 0 0 90.155 5.279 2", "V -2 0 [2] @ 3 0 0 3")
    yield from (f"P {3 + n} -2 211 {pion} 1" for n, pion in enumerate(pions))


def hepmc2_event(number, pions):
    yield from (f"E {number} 0 0 0 0 0 -1 2 1 0 0 1 1.0", "U GEV MM", "V -1 0 0 0 0 0 1 1 0")
    yield from ("P 1 2212 0 0 6500 6500 0.938 4 0 0 -1 0", "P 2 521 90 0 0 90.155 5.279 2 0 0 -2 0")
    yield "V -2 0 3 0 0 3 0 3 0"
    yield from (f"P {3 + n} 211 {pion} 1 0 0 0 0" for n, pion in enumerate(pions))


@needs_delphes
@pytest.mark.parametrize(
    ("version", "listing", "event"), [("3.02.05", "Asciiv3", hepmc3_event), ("2.06.09", "IO_GenEvent", hepmc2_event)]
)
def test_hepmc_files(version, listing, event):
    lines = [f"HepMC::Version {version}", f"HepMC::{listing}-START_EVENT_LISTING"]
    for px in (30, 31, 32):  # a B+ that flies 3 mm and decays to three pions
        lines += event(px, [f"{px} {py} 0.5 {np.hypot(px, np.hypot(py, 0.52))} 0.14" for py in (-1, 0, 1)])
    Path("events.hepmc").write_text("\n".join([*lines, f"HepMC::{listing}-END_EVENT_LISTING", ""]))
    rows = skims(hepmc="events.hepmc", detector="delphes")[0].read()
    assert rows["HadronConeExclTruthLabelID"].tolist() == [5, 5, 5]
    assert set(rows["track_origin"]) == {3}


def test_without_delphes_the_message_has_the_command(monkeypatch):
    monkeypatch.setenv("DELPHES_HOME", "nowhere")
    with pytest.raises(JetloomError, match="micromamba create"):
        skims(**TTBAR)
