"""Files that were written once, by tests/data/make_golden.py, still open and mean the same."""

from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import torch
from helpers import flat

from jetloom.cutflow import Cutflow
from jetloom.deploy.model import Model
from jetloom.deploy.runtime import Exported
from jetloom.files import FORMAT_VERSIONS
from jetloom.graphs.store import Stored
from jetloom.readers import open_source
from jetloom.readers.records import Reading
from jetloom.training.checkpoint import Checkpoints
from jetloom.training.group import joined
from jetloom.training.search import read_trials

GOLDEN = Path(__file__).parent / "data" / "golden"


def test_every_format_has_a_file():
    names = {path.suffix[1:] if path.suffix == ".onnx" else path.name.partition(".")[0] for path in GOLDEN.iterdir()}
    assert names == set(FORMAT_VERSIONS)


def test_the_toy_file_has_the_jets_of_the_skim():
    with open_source(str(GOLDEN / "toy.root"), Reading()) as source:
        events, file_id = source.read(0, source.n_entries, Cutflow()), source.file_id
    skim = Stored(GOLDEN / "skim.parquet", "skim")
    assert skim.metadata["files"][0]["file_id"] == file_id
    assert skim.read()["pt"].tolist() == events.jets["pt"].tolist()


@pytest.mark.filterwarnings("ignore:dips. unlike the training jets")  # it saw a handful
def test_the_model_and_its_export_give_the_stored_predictions_for_the_cache():
    assert Stored(GOLDEN / "cache.parquet", "cache").metadata["classes"] == ["b", "light"]
    jets, expected = ak.from_parquet(GOLDEN / "cache.parquet"), Stored(GOLDEN / "predictions.parquet", "predictions")
    model, expected = Model(GOLDEN / "model"), expected.read()["p_b"]
    assert expected.std() > 1e-3
    assert flat(model.predict(jets).p_b) == pytest.approx(expected, abs=1e-5)
    exported, reference = Exported(GOLDEN / "model.onnx"), np.load(GOLDEN / "model.reference.npz")
    assert exported.run(model.tensors(jets))["probabilities"][:, 0] == pytest.approx(expected, abs=1e-5)
    assert exported.run(model.examples())["probabilities"] == pytest.approx(reference["probabilities"], abs=1e-5)


def test_the_trial_and_the_checkpoint_are_resumed():
    assert read_trials([GOLDEN / "trial.json"])[0]["state"] == "complete"
    with joined(cpu := torch.device("cpu")) as group, torch.random.fork_rng([]):
        checkpoint = Checkpoints(GOLDEN / "checkpoint", "golden", group, cpu).resume()
    assert (checkpoint.tensors["model"]["weight"].tolist(), checkpoint.place) == ([0, 1, 2], {"epoch": 2})
