"""Ntuples and tables written here by other libraries, and the accidents that befall files."""

import shutil
import subprocess
import sys
from pathlib import Path

import awkward as ak
import fsspec
import numpy as np
import pandas as pd
import pytest
import uproot
from helpers import PILEUP, STOCK, cache_of, flat, skimmed

from jetloom.errors import JetloomError
from jetloom.graphs.rows import SENTINEL
from jetloom.graphs.skim import skim
from jetloom.graphs.store import Stored
from jetloom.inspection.draft import draft_study
from jetloom.inspection.survey import survey
from jetloom.planning.paths import expand, state_of
from jetloom.readers.records import Reading
from jetloom.readers.stores import open_stores
from jetloom.study.samples import Ntuple

NTUPLE = STOCK.with_name("ntuple_mev.root")
COLUMNS = {"pt": "fatjet_pt", "eta": "fatjet_eta", "GhostHBosonsCount": "fatjet_GhostHBosonsCount"}
COLUMNS |= {"track_d0": "trk_btagIp_d0", "track_qoverp": "trk_qOverP", "event_number": "eventNumber"}


def mapping(columns=COLUMNS, **more):
    return Ntuple(energy="MeV", columns=columns, **more).model_dump()


def test_a_mev_ntuple_of_events_with_nested_vectors(tmp_path):
    rows = skimmed(NTUPLE, tmp_path, "large_r", 7, ntuple=mapping(d0_sign="opposite", length="cm"))
    with uproot.open(NTUPLE) as file:
        assert file["jets/trk_btagIp_d0"].typename == "std::vector<std::vector<float>>"
        stored = file["jets"].arrays()
    assert flat(rows.pt) == pytest.approx(flat(stored.fatjet_pt) / 1000)
    assert flat(rows.GhostHBosonsCount).tolist() == flat(stored.fatjet_GhostHBosonsCount).tolist()
    assert ak.num(rows.track_d0).tolist() == flat(ak.num(stored.trk_btagIp_d0, axis=2)).tolist()
    assert flat(rows.track_d0) == pytest.approx(-10 * flat(stored.trk_btagIp_d0))
    assert flat(rows.track_qoverp) == pytest.approx(1000 * flat(stored.trk_qOverP))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"track_d0": "trk_btaglp_d0"}, "no numeric branch.*'trk_btagIp_d0'"),
        ({"track_d0": "fatjet_pt"}, "levels of lists"),
    ],
)
def test_a_wrong_mapping(change, message, tmp_path):
    with pytest.raises(JetloomError, match=message):
        skimmed(NTUPLE, tmp_path, ntuple=mapping(COLUMNS | change))


@pytest.mark.parametrize("make", ["mktree", "mkrntuple"])
def test_rows_of_jets_share_their_event_and_bad_values_are_counted(make, tmp_path):
    data = {"jet_pt": [5e4, np.nan, 7e4, 8e4], "jet_eta": [0.0] * 4, "event": [1, 1, 1, 2]}
    data |= {"d0": [[0.1, np.nan, 0.3], [0.1], [], [0.2]], "error": [[0.1, 0.1, -999], [0.1], [], [0.1]]}
    with uproot.recreate(tmp_path / "jets.root") as file:
        arrays = {name: ak.Array(values) for name, values in data.items()}
        getattr(file, make)("t", {name: values.type.content for name, values in arrays.items()}).extend(arrays)
    columns = {"pt": "jet_pt", "eta": "jet_eta", "event_number": "event", "track_d0": "d0", "track_d0_error": "error"}
    rows = skimmed(tmp_path / "jets.root", tmp_path, ntuple=mapping(columns))
    assert (rows.pt.tolist(), ak.num(rows.track_d0).tolist()) == ([50, 70, 80], [1, 0, 1])
    assert rows.event_id[0] == rows.event_id[1] != rows.event_id[2]
    assert list(Stored(tmp_path / "skim.parquet", "skim").metadata["cutflow"]["steps"]["track"].values()) == [
        5,
        1,
        1,
        1,
    ]


@pytest.mark.filterwarnings("ignore:serializing objects with pickle")
@pytest.mark.parametrize("layout", ["table", "fixed"])
def test_the_top_reference_table_with_its_own_split(layout, tmp_path):
    rng = np.random.default_rng(0)
    p = rng.normal([100, 0, 0], 10, (90, 6, 3)) * (np.arange(6) < rng.integers(2, 7, 90)[:, None])[:, :, None]
    vectors = np.concatenate([np.linalg.norm(p, axis=2, keepdims=True), p], axis=2).astype("f4")
    frame = pd.DataFrame(
        vectors.reshape(90, -1), columns=[f"{c}_{n}" for n in range(6) for c in ("E", "PX", "PY", "PZ")]
    )
    frame = frame.assign(ttv=np.repeat([0, 1, 2], [50, 30, 10]), is_signal_new=np.arange(90) % 2)
    frame.to_hdf(tmp_path / "top.h5", key="table", format=layout, complib="blosc", complevel=5)
    rows = skimmed(tmp_path / "top.h5", tmp_path, "large_r", 40)
    energy, px, py, pz = vectors.sum(axis=1, dtype="f8").T
    assert flat(rows.mass) == pytest.approx(np.sqrt(energy**2 - px**2 - py**2 - pz**2), rel=1e-4)
    assert ak.num(rows.part_pt).tolist() == (vectors[:, :, 0] > 0).sum(axis=1).tolist()
    classes = {"top": "is_signal_new == 1", "qcd": "is_signal_new == 0"}
    cache = cache_of(tmp_path / "cache", {"top": [tmp_path / "skim.parquet"]}, classes)
    assert [Stored(cache / f"{split}.parquet", "cache").n_rows for split in ("train", "test", "validation")] == [
        50,
        30,
        10,
    ]


def test_sentinels_in_stored_jet_columns_are_kept_and_counted(tmp_path):
    data = {"pt": [5e4] * 4, "eta": [-1.0, 0, 0, 0], "score": [0.5, -1, 0.2, 0.1], "code": [-1, 0, -999, 5]}
    ak.to_parquet(ak.Array(data), tmp_path / "jets.parquet")
    rows = skimmed(tmp_path / "jets.parquet", tmp_path, ntuple=mapping({name: name for name in data}))
    assert (rows.score.tolist(), rows.code.tolist()) == (data["score"], data["code"])
    assert Stored(tmp_path / "skim.parquet", "skim").metadata["cutflow"]["notes"] == {SENTINEL: 2}


@pytest.mark.parametrize("group", [700, 20_000])
def test_parquet_is_read_in_any_order_and_holds_little(group, tmp_path):
    ak.to_parquet(ak.Array({"x": np.arange(20_000)}), tmp_path / "x.parquet", row_group_size=group)
    with open_stores(str(tmp_path / "x.parquet")) as (store,):
        for start, stop in [(0, 0), (15_000, 15_100), (15_100, 19_000), (10, 900), (9000, 9001), (19_999, 20_000)]:
            assert store.flat("x", start, stop).tolist() == list(range(start, stop))
            assert len(store._open["x"][1]) <= stop - start + 2 * 4096


def test_a_bug_is_not_skipped_as_an_unreadable_file(tmp_path, monkeypatch):
    monkeypatch.setattr("jetloom.graphs.chunks.flavour_jets", lambda events: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        skim([str(STOCK)], tmp_path / "skim.parquet", "flavour", Reading(), skip_unreadable=True)


def damaged(data):
    return data[:200_000] + bytes(600_000) + data[800_000:]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[:500_000], "is truncated"),
        (damaged, "cannot be read"),
        (lambda data: b"", "not a ROOT"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
    ids=["truncated", "damaged", "empty", "pointer"],
)
def test_an_unreadable_file_stops_the_skim_unless_skipping_is_asked_for(spoil, message, tmp_path):
    bad, out = tmp_path / "bad.root", tmp_path / "out" / "skim.parquet"
    bad.write_bytes(spoil(STOCK.read_bytes()))
    with pytest.raises(JetloomError, match=f"bad.root.*{message}"):
        skim([str(PILEUP), str(bad)], out, "flavour", Reading())
    assert not list(out.parent.iterdir())
    counted = skim([str(PILEUP), str(bad)], out, "flavour", Reading(), skip_unreadable=True)
    assert (counted.steps["file"]["unreadable, and skipped"], counted.left("event")) == (1, 8)


def test_a_skipped_file_is_an_empty_shard_of_the_cache(toy_skim, tmp_path):
    skim([str(tmp_path / "gone.root")], tmp_path / "none.parquet", "flavour", Reading(), skip_unreadable=True)
    cache = cache_of(tmp_path, {"ttbar": [toy_skim, tmp_path / "none.parquet"]})
    assert "gone.root" in Stored(cache / "test.parquet", "cache").metadata["samples"]["ttbar"]["skipped"][0]


def test_a_copy_is_the_same_file(tmp_path):
    with pytest.raises(JetloomError, match="is the same file as"):
        skim([str(STOCK), str(shutil.copy(STOCK, tmp_path / "a: copy.root"))], tmp_path / "out", "flavour", Reading())


def test_urls_are_listed_and_read(tmp_path):
    fsspec.filesystem("memory").pipe("/store/one.root", STOCK.read_bytes())
    (url,) = expand(["memory:///store/*.root"], ())
    assert state_of(url)[0] == STOCK.stat().st_size
    assert skimmed(url, tmp_path).tolist() == skimmed(STOCK, tmp_path).tolist()


def test_inspect_names_what_a_file_has():
    said = subprocess.check_output([sys.executable, "-m", "jetloom", "inspect", STOCK], text=True)
    for words in ("delphes", "Delphes (24 entries)", "Tower", "GeV", "HadronConeExclTruthLabelID", "GhostHBosonsCount"):
        assert words in said
    assert "FastJet" not in said


def run_draft(path):
    """Every job of the drafted study but the figures', in this process."""
    from jetloom.cli.study import job
    from jetloom.files import read_json
    from jetloom.planning.plan import plan_study
    from jetloom.study.load import load_study

    Path("draft.yaml").write_text(draft_study(survey(str(path))).replace("epochs: 5", "epochs: 1"))
    jobs = plan_study(load_study([Path("draft.yaml")])).jobs
    for each in jobs.by_key.values():
        job(Path(jobs.call_file(each)))
        if each.stage == "evaluate":
            return [row["value"] for row in read_json(each.out)["metrics"] if row["metric"] == "auc"]
    return []


@pytest.mark.parametrize("path", [STOCK, NTUPLE], ids=["delphes", "ntuple"])
def test_the_drafted_study_runs(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert 0.5 < max(run_draft(path)) <= 1


@pytest.mark.parametrize(
    "name",
    [
        "delphes/sophon_example.root",
        "delphes/uproot-issue513.root",
        "cms/pfnano.root",
        "cms/nanoAOD_2015_CMS_Open_Data_ttbar.root",
        "atlas/uproot-issue-951.root",
        "jetclass/JetClassII_example.parquet",
        "ftag/puma_file1.h5",
    ],
)
def test_the_drafted_study_runs_on_public_files(name, public, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert 0 <= max(run_draft(public / name)) <= 1
