"""Predictions for users' files and arrays, against those that the study made from its cache."""

import json
import shutil
from pathlib import Path

import awkward as ak
import numpy as np
import pyarrow.parquet as pq
import pytest
import uproot
from deployed import study_of, train_study
from helpers import STOCK, flat

from jetloom.cli.deploy import predict
from jetloom.deploy.model import Model
from jetloom.errors import JetloomError
from jetloom.readers.toy import Toy

pytestmark = pytest.mark.xdist_group("deploy")

KEYS = ("file_id", "entry", "jet_index")


def predicted(model, files, out, **options):
    predict(model, list(map(str, files)), out, device="cpu", **options)
    return ak.from_parquet(out) if out.suffix == ".parquet" else uproot.open(out)["predictions"].arrays()


def rows_like(table, others):
    place = {key: row for row, key in enumerate(zip(*(table[name].tolist() for name in KEYS), strict=True))}
    return table[[place[key] for key in zip(*(others[name].tolist() for name in KEYS), strict=True)]]


def measured(skim):
    """What a detector gives, without anything that can be derived."""
    jets = ak.from_parquet(skim)
    return jets[["pt", "eta", "phi", *(f"track_{name}" for name in Toy.contents.track)]]


@pytest.fixture(scope="module")
def everything(results, toy_file):
    return predicted(results / "models" / "gn1", [toy_file], results / "everything.parquet")


@pytest.mark.parametrize("name", ["gn1", "stacked"])
def test_a_moved_model_gives_the_studys_predictions(name, results, toy_file, tmp_path, capsys):
    moved = shutil.copytree(results / "models" / name, tmp_path / "elsewhere")
    expected = ak.from_parquet(results / "predictions" / name / "test.parquet")
    found = rows_like(predicted(moved, [toy_file], tmp_path / "out.parquet"), expected)
    assert ak.all(found.selected)
    for field in expected.fields:
        assert flat(found[field]) == pytest.approx(flat(expected[field]), abs=1e-5), field
    assert "Warning" not in capsys.readouterr().err


def test_every_jet_is_kept_and_no_truth_decides_which_are_selected(everything, toy_skim):
    jets = ak.from_parquet(toy_skim)
    assert everything[["entry", "jet_index"]].tolist() == jets[["entry", "jet_index"]].tolist()
    assert everything.selected.tolist() == ((jets.pt > 25) & (abs(jets.eta) < 2.5)).tolist()
    assert ak.any(everything.selected & (jets.HadronConeExclTruthLabelID == 15))
    assert ak.any(everything.selected & (jets.is_prompt_lepton != 0))
    assert np.isfinite(flat(everything.p_b)).all()


def test_the_stored_working_points_keep_their_share_of_the_validation_jets(everything, results):
    jets = ak.from_parquet(results / "cache" / "validation.parquet")
    scores = rows_like(everything, jets[jets.label == 0]).discriminant
    points = Model(results / "models" / "gn1").working_points
    assert len(points) > 1
    for point in points:
        assert ak.mean(scores >= point["cut"] - 1e-5) == pytest.approx(point["working_point"], abs=2 / len(scores))


def test_the_friend_tree_lines_up_with_the_inputs_jets_and_tracks(everything, results, toy_file, tmp_path):
    friend = predicted(results / "models" / "gn1", [toy_file], tmp_path / "friend.root")
    events = uproot.open(toy_file)["Events"].arrays(["Jet_pt", "Track_pt"])
    assert friend.jet_pt.tolist() == events.Jet_pt.tolist()
    assert friend.track_pt.tolist() == events.Track_pt[friend.track_index].tolist()
    assert flat(friend.jet_p_b) == pytest.approx(flat(everything.p_b))
    assert flat(friend.track_jet).tolist() == np.repeat(everything.jet_index, ak.num(everything.track_pt)).tolist()


def test_another_kind_of_file_is_refused_unless_overridden(results, tmp_path, capsys):
    model, out = results / "models" / "gn1", tmp_path / "out.parquet"
    with pytest.raises(JetloomError, match=r"(?s)the Jet of delphes files.*--other-jets.*track_n_pixel_hits.*--fill-m"):
        predicted(model, [STOCK], out)
    with pytest.raises(JetloomError, match="lacks"):
        predicted(model, [STOCK], out, other_jets=True)
    assert not list(tmp_path.iterdir())
    assert np.isfinite(flat(predicted(model, [STOCK], out, other_jets=True, fill_missing=True).p_b)).all()
    assert "track_n_pixel_hits" in capsys.readouterr().err
    assert "medians" in json.loads(pq.read_metadata(out).metadata[b"jetloom"])["notes"][0]


def test_only_earlier_predictions_are_overwritten(results, toy_file, toy_skim, tmp_path):
    with pytest.raises(JetloomError, match="one of the files"):
        predicted(results / "models" / "gn1", [toy_file], toy_file)
    for other in (shutil.copy(STOCK, tmp_path), shutil.copy(toy_skim, tmp_path)):
        with pytest.raises(JetloomError, match="not a file of predictions"):
            predicted(results / "models" / "gn1", [toy_file], Path(other))
    for out in 2 * [tmp_path / "again.root", tmp_path / "again.parquet"]:
        assert len(predicted(results / "models" / "ip3d", [toy_file], out)) > 0


def test_an_ntuple_without_truth_is_scored_by_the_models_own_mapping(tmp_path, capsys):
    rng = np.random.default_rng(0)
    counts = rng.integers(0, 4, 400)
    columns = {name: rng.uniform(0, 1, counts.sum()) for name in ("eta", "width")}
    columns |= {"pt": rng.uniform(3e4, 9e4, counts.sum()), "kind": (columns["width"] > 0.5).astype("i4")}

    def write(name, **changes):
        with uproot.recreate(tmp_path / name) as file:
            branches = {
                key: ak.unflatten(values, counts) for key, values in (columns | changes).items() if values is not None
            }
            file.mktree("tree", {key: values.type.content for key, values in branches.items()}).extend(branches)
        return tmp_path / name

    samples = {"mc": {"files": str(write("mc.root")), "ntuple": {"energy": "MeV", "columns": {k: k for k in columns}}}}
    changes = {"samples": samples, "graphs": {"select": "pt > 40 and kind >= 0"}}
    study = study_of("", {"net": {"architecture": "mlp", "inputs": "width"}}, **changes)
    model = train_study(tmp_path, study | {"classes": {"wide": "kind == 1", "thin": "kind == 0"}}) / "models" / "net"

    broken = {"pt": columns["pt"].copy(), "width": columns["width"].copy()}
    broken["pt"][3], broken["width"][5] = np.nan, np.inf
    files = [tmp_path / "mc.root", write("data.root", kind=None, **broken)]
    friend = predicted(model, files, tmp_path / "friend.root")
    assert ak.num(friend.jet_p_wide).tolist() == 2 * counts.tolist()
    simulated, real = flat(friend.jet_p_wide).reshape(2, -1)
    assert np.flatnonzero(np.isnan(real)).tolist() == [3, 5]
    assert np.delete(real, [3, 5]) == pytest.approx(np.delete(simulated, [3, 5]), abs=1e-6)
    assert not flat(friend[400:].jet_selected)[[3, 5]].any()
    assert "2 jets have an input or output that is not finite" in capsys.readouterr().err


def test_nested_arrays_give_the_files_scores(everything, results, toy_skim):
    counts = np.bincount(everything.entry, minlength=701)
    scores = Model(results / "models" / "gn1").predict(ak.unflatten(measured(toy_skim), counts))
    assert ak.num(scores.p_b).tolist() == counts.tolist()
    for field in ("selected", "p_b", "track_p_FromB", "track_found_vertex"):
        assert flat(scores[field]) == pytest.approx(flat(everything[field]), abs=1e-5)


def test_arrays_in_other_units_or_without_an_input_are_reported(results, toy_skim):
    model, jets = Model(results / "models" / "gn1"), measured(toy_skim)[:300]
    with pytest.warns(UserWarning, match="unlike the training jets in pt: 100% are outside"):
        model.predict(ak.with_field(jets, jets.pt * 1000, "pt"))
    with pytest.raises(JetloomError, match="lack track_n_sct_hits"):
        model.predict(ak.without_field(jets, "track_n_sct_hits"))
    with pytest.raises(JetloomError, match="differ in length"):
        model.predict(ak.with_field(jets, jets.track_d0[:, :2], "track_d0"))
    assert model.predict(jets[:0]).p_b.tolist() == []


@pytest.mark.parametrize(
    "name",
    ["cms/pfnano.root", "atlas/PHYSLITE_example.root", "ftag/puma_file1.h5", "jetclass/JetClassII_example.parquet"],
)
def test_files_that_others_wrote_get_a_friend_of_their_length(name, public, results, tmp_path):
    out = tmp_path / "friend.root"
    friend = predicted(results / "models" / "ip3d", [public / name], out, other_jets=True, fill_missing=True)
    assert len(friend) == json.loads(uproot.open(out)["about"])["files"][0]["entries"] > 0
    assert flat(friend.jet_p_b + friend.jet_p_c + friend.jet_p_light) == pytest.approx(1)
