"""A model away from its study: its own code, damage, and its use in another study."""

import shutil
import sys
from pathlib import Path

import awkward as ak
import pytest
import torch
from deployed import planned, run_jobs, study_of, train_study
from helpers import FLAVOURS, flat
from safetensors.torch import load_file

from jetloom.deploy.model import Model
from jetloom.errors import JetloomError
from jetloom.files import read_json, write_json

pytestmark = pytest.mark.xdist_group("deploy")

OWN = """from jetloom.models.mlp import MLP
from own_parts.sizes import FACTOR

class Own(MLP):
    def forward(self, batch):
        return {"jet": FACTOR * super().forward(batch)["jet"]}
"""


@pytest.fixture
def gn1(results, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(results / "models" / "gn1", Path("earlier/gn1"))


def edit(folder, change):
    change(about := read_json(folder / "model.json"))
    write_json(folder / "model.json", about)


def test_a_model_brings_its_own_code_which_runs_only_if_trusted(toy_file, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "study" / "own_parts").mkdir(parents=True)
    for name, text in {"own_tagger.py": OWN, "own_parts/__init__.py": "", "own_parts/sizes.py": "FACTOR = 2"}.items():
        (tmp_path / "study" / name).write_text(text)
    study = study_of(toy_file, {"own": {"architecture": "own_tagger:Own", "inputs": "pt"}})
    moved = shutil.copytree(train_study(tmp_path / "study", study) / "models" / "own", tmp_path / "moved")
    monkeypatch.chdir(tmp_path / "study")
    tensors = (at_home := Model(moved)).examples()
    expected = at_home.run(tensors)["probabilities"]

    monkeypatch.chdir(tmp_path)
    shutil.rmtree("study")
    with pytest.raises(JetloomError, match=r"own_tagger:Own.*--trust-code"):
        Model(moved)
    first = Model(moved, trust_code=True)
    edit(moved, lambda about: about["blueprint"]["sources"].update({"own_parts/sizes.py": "FACTOR = 0"}))
    assert Model(moved, trust_code=True).run(tensors)["probabilities"] == pytest.approx(1 / 3)
    assert first.run(tensors)["probabilities"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda about: about["blueprint"].update(architecture="builtins:print"), "--trust-code"),
        (lambda about: about["blueprint"].update(wrappers={"builtins:print": {}}), "--trust-code"),
        (lambda about: about["blueprint"].update(sources={"../a.py": ""}), "a name that no module has"),
        (lambda about: about["blueprint"]["options"].update(layers=2), "damaged or another model's"),
        (lambda about: about.update(format_version=99), "Upgrade jetloom"),
        (lambda about: about.pop("blueprint"), "not a model's folder"),
    ],
)
def test_a_changed_description_is_refused(change, words, gn1):
    edit(gn1, change)
    with pytest.raises(JetloomError, match=words):
        Model(gn1)


def test_a_frozen_model_scores_as_before_and_fine_tuning_starts_from_it(gn1, results, toy_file):
    models = {"frozen": {"from": str(gn1)}}
    models["tuned"] = {"from": str(gn1), "fine_tune": True, "learning_rate": 1e-6, "classes": ["b", "light"]}
    out = train_study(Path(), study_of(toy_file, models, classes=dict(reversed(FLAVOURS.items()))))
    before, now = (
        ak.from_parquet(place / "test.parquet") for place in (results / "predictions/gn1", out / "predictions/frozen")
    )
    assert flat(now.p_c) == pytest.approx(flat(before.p_c), abs=1e-6)

    start, tuned = (load_file(folder / "weights.safetensors") for folder in (gn1, out / "models" / "tuned"))
    changed = {name for name in start if start[name].shape != tuned[name].shape}
    assert len(changed) == 2
    for name in start.keys() - changed:
        torch.testing.assert_close(tuned[name], start[name], atol=0 if "normalise" in name else 1e-3, rtol=0)
    assert not torch.equal(tuned["network.initialiser.0.weight"], start["network.initialiser.0.weight"])
    assert Model(out / "models" / "tuned").about["started_from"]["name"] == "gn1"


@pytest.mark.parametrize(
    ("graphs", "model", "words"),
    [
        ({"features": {}}, {}, "cannot give the model its inputs.*n_displaced"),
        ({"features": {"n_displaced": "count(track_d0 > 1)"}}, {"fine_tune": True}, "its feature n_displaced"),
        ({"tracks": {"limit": 5}}, {}, "as its tracks.*other_jets"),
        ({}, {"classes": ["b", "light"]}, "has no 'c'"),
        ({}, {"architecture": "gn2"}, "Remove `architecture`"),
        ({}, {"epochs": 3}, "fine_tune"),
        ({}, {"from": "nowhere"}, "not a model's folder"),
    ],
)
def test_a_study_that_does_not_suit_the_model_is_refused_before_any_job(graphs, model, words, gn1, toy_file):
    study = study_of(toy_file, {"frozen": {"from": str(gn1)} | model})
    study["graphs"] |= graphs
    with pytest.raises(JetloomError, match=f"study.yaml, line .*{words}"):
        planned(study)


def test_a_model_is_not_tested_on_the_events_that_it_was_trained_on(gn1, toy_file):
    study = study_of(toy_file, {"frozen": {"from": str(gn1)}})
    study["graphs"]["split"] = {"test": 0.6}
    with pytest.raises(JetloomError, match="has seen some of the test events"):
        run_jobs(planned(study), {"skim", "cache", "train"})


def test_replacing_the_earlier_model_reruns_what_depends_on_it(gn1, toy_file):
    study = study_of(toy_file, {"frozen": {"from": str(gn1)}})
    before = set(planned(study).jobs.by_key)
    (gn1 / "weights.safetensors").touch()
    changed = sorted(stage for stage, _ in set(planned(study).jobs.by_key) - before)
    assert changed == ["evaluate", "plot", "predict", "report", "train"]
