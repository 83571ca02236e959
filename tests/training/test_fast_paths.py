"""Fixed shapes, compiling, CUDA graphs, streaming and several processes each give what the plain path gives."""

import subprocess
import sys
import tracemalloc
from dataclasses import asdict

import numpy as np
import pytest
import torch
from networks import random_cache
from safetensors.torch import load_file
from torch._dynamo.testing import CompileCounter

from jetloom.deploy.predict import probabilities
from jetloom.files import read_json, write_json
from jetloom.graphs import store
from jetloom.graphs.store import Stored
from jetloom.models.registry import ARCHITECTURES
from jetloom.study.models import Training
from jetloom.training.blocks import Blocks
from jetloom.training.loader import Loader
from jetloom.training.packing import Packer
from jetloom.training.saved import Blueprint, load
from jetloom.training.train import train

CPU = torch.device("cpu")
SMALL = {
    "dips": {},
    "gn1": {"layers": 1},
    "gn2": {"width": 32, "layers": 1, "heads": 2},
    "part": {"embedding": [32], "pair_embedding": [8], "heads": 2, "layers": 1, "class_layers": 1, "dropout": 0},
    "particlenet": {"k": 4, "blocks": [[8, 8]], "dropout": 0},
    "lorentznet": {"width": 8, "blocks": 2, "dropout": 0},
}


def blueprint(name):
    geometry = [f"track_{column}" for column in ARCHITECTURES[name].geometry]
    return Blueprint(ARCHITECTURES[name].path, SMALL[name], ["pt", "track_x", "track_eta"], ["a", "b"], None, geometry)


def losses(out, cache, name, **settings):
    train(out, name, cache, blueprint(name), Training(**{"epochs": 2, "batch_size": 50, "device": "cpu"} | settings), 1)
    return [row[key] for row in read_json(out / "model.json")["history"] for key in ("train_loss", "validation_loss")]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return random_cache(tmp_path_factory.mktemp("cache"), 301)


@pytest.mark.parametrize("name", SMALL)
def test_the_step_compiles_as_one_graph_once_and_changes_nothing(name, cache, tmp_path, monkeypatch):
    counter, compile_ = CompileCounter(), torch.compile
    torch.compiler.reset()
    monkeypatch.setattr(
        torch, "compile", lambda f, dynamic, **_: compile_(f, dynamic=dynamic, backend=counter, fullgraph=True)
    )
    assert losses(tmp_path, cache, name, compile=True) == pytest.approx(losses(tmp_path, cache, name), rel=2e-3)
    assert counter.frame_count == 2  # one for training, one for validation


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", SMALL)
def test_a_gpu_trains_and_predicts_as_the_cpu_does(name, cache, tmp_path):
    plain = losses(tmp_path, cache, name)
    assert losses(tmp_path, cache, name, device="cuda", precision="fp32") == pytest.approx(plain, rel=3e-3)
    assert losses(tmp_path, cache, name, device="cuda") == pytest.approx(plain, rel=3e-2)
    tagger, described = load(tmp_path)
    blocks = Blocks(Stored(cache / "train.parquet", "cache"), described.columns, 1.0)
    assert probabilities(tagger, blocks, torch.device("cuda", 0)) == pytest.approx(
        probabilities(tagger, blocks, CPU), abs=1e-4
    )


def test_two_processes_match_one_with_uneven_and_empty_shares(cache, tmp_path):
    # 301 jets in batches of 25: shares of 13 and 12, and a last batch of one jet.
    settings = {"epochs": 2, "batch_size": 25, "device": "cpu"}
    alone = losses(tmp_path / "one", cache, "gn1", **settings)
    arguments = {"out": str(tmp_path / "two"), "name": "gn1", "cache": str(cache), "seed": 1}
    arguments |= {"blueprint": asdict(blueprint("gn1")), "settings": settings | {"devices": 2}}
    write_json(
        tmp_path / "call.json", {"function": "jetloom.training.train:train", "arguments": arguments, "processes": 2}
    )
    subprocess.run([sys.executable, "-m", "jetloom", "job", tmp_path / "call.json"], check=True, timeout=300)
    about = read_json(tmp_path / "two" / "model.json")
    assert about["device"].startswith("2 x")
    assert [row["validation_loss"] for row in about["history"]] == pytest.approx(alone[1::2], rel=1e-4)
    one, two = (
        torch.cat([v.flatten() for v in load_file(tmp_path / n / "weights.safetensors").values()])
        for n in ("one", "two")
    )
    assert (one - two).norm() < 1e-3 * one.norm()


def test_a_cache_ten_times_the_budget_streams_within_it_once_and_well_mixed(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "ROW_GROUP", 200)
    stored = Stored(random_cache(tmp_path, 100_000, by_class=True) / "train.parquet", "cache")
    inputs = ["number", *(name for name in stored.names if name.startswith("track_"))]
    size = 4 * stored.n_values(inputs)
    loader = Loader(Blocks(stored, inputs, size / 10 / 1e9), Packer(200, "none", 32), CPU)
    next(loader.batches())  # loads the compiled loops

    seen, shares = np.zeros(stored.n_rows, np.int8), []
    tracemalloc.start()
    for packed in loader.batches(np.random.default_rng(0)):
        np.add.at(seen, packed.batch.jets[:-1, 0].long().numpy(), 1)
        shares.append(packed.batch.label[:-1].float().mean().item())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (seen == 1).all()
    assert peak < size / 10
    assert np.std(shares) < 0.07  # a full shuffle gives 0.035, and the file's order 0.5


def test_streamed_predictions_are_those_from_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "ROW_GROUP", 20)
    stored, tagger = Stored(random_cache(tmp_path, 200) / "train.parquet", "cache"), blueprint("dips").build().eval()
    whole, streamed = (probabilities(tagger, Blocks(stored, blueprint("dips").columns, gb), CPU) for gb in (1.0, 1e-5))
    assert streamed == pytest.approx(whole, abs=1e-6)
