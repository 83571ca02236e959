from dataclasses import replace

import numpy as np
import pytest
import torch
from networks import packed, random_jets
from scipy.spatial.distance import jensenshannon

from jetloom.deploy.predict import probabilities
from jetloom.graphs.store import Stored, writing
from jetloom.models.stored import StoredScore
from jetloom.nn.decorrelation import QuantileShift, distance_correlation
from jetloom.nn.tagger import Tagger
from jetloom.study.models import Training
from jetloom.table import Table
from jetloom.training.blocks import Blocks
from jetloom.training.choice import Choice, Chooser
from jetloom.training.saved import Blueprint, load
from jetloom.training.train import train


def test_distance_correlation_is_that_of_the_doubly_centred_matrices():
    torch.manual_seed(0)
    x, weights = torch.randn(60, dtype=torch.float64), torch.rand(60, 3, dtype=torch.float64)
    y, weights[:, 2] = x.square() + torch.randn(60), 0

    def centred(values, w):
        a = (values[:, None] - values).abs()
        return a - a @ w - (a @ w)[:, None] + w @ a @ w

    for found, w in zip(distance_correlation(x, y, weights)[:2], (weights / weights.sum(0)).T, strict=False):
        a, b = centred(x, w), centred(y, w)
        assert found == pytest.approx(w @ (a * b) @ w / ((w @ (a * a) @ w) * (w @ (b * b) @ w)).sqrt())
    assert distance_correlation(x, 2 * x, weights).tolist() == pytest.approx([1, 1, 0])


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """A peak in mass over a falling background, and a feature that tells them apart whatever the mass."""
    folder, rng = tmp_path_factory.mktemp("peak"), np.random.default_rng(0)
    for split, size in (("train", 12000), ("validation", 12000)):
        label = rng.integers(0, 2, size)
        peak = np.where(rng.random(size) < 0.8, rng.normal(125, 15, size), rng.uniform(20, 250, size))
        columns = {
            "mass": np.where(label, 20 + 230 * rng.random(size) ** 1.5, peak),
            "x": rng.normal(1.0 * (1 - label)),
        }
        columns |= {"label": label, "event_id": np.arange(size), "sample": 0 * label, "train_weight": np.ones(size)}
        with writing(folder / f"{split}.parquet", "cache") as writer:
            writer.metadata = {"split": split, "classes": ["s", "b"], "samples": {"all": {}}, "definition": {}}
            writer.write(Table(size, columns))
    return folder


def sculpting_and_rejection(cache, out, wrappers=None, flat_in=None):
    watched = ["mass"] if wrappers else []
    wrappers = {f"jetloom.nn.decorrelation:{name}": options for name, options in (wrappers or {}).items()}
    blueprint = Blueprint(
        "jetloom.models.mlp:MLP", {"hidden": [16]}, ["mass", "x"], ["s", "b"], None, watched, wrappers
    )
    settings = Training(epochs=12, batch_size=400, learning_rate=2e-2, device="cpu")
    train(out, "net", cache, blueprint, settings, 1, Choice(flat_in=flat_in))
    stored = Stored(cache / "validation.parquet", "cache")
    score = probabilities(load(out)[0], Blocks(stored, blueprint.columns, 1), torch.device("cpu"))[:, 0]
    jets = stored.read()
    passed, mass = score[jets["label"] == 1] > np.median(score[jets["label"] == 0]), jets["mass"][jets["label"] == 1]
    shapes = [np.histogram(mass[side], 10, (20, 250))[0] for side in (passed, ~passed)]
    return jensenshannon(*shapes, base=2) ** 2, 1 / passed.mean()


@pytest.mark.parametrize(
    "method",
    [
        {"wrappers": {"DisCo": {"strength": 20}}},
        {"wrappers": {"QuantileShift": {"efficiency": 0.5}}},
        {"flat_in": "mass"},
    ],
    ids=["disco", "quantile", "flat"],
)
def test_each_method_stops_the_sculpting_and_keeps_what_the_other_feature_tells(cache, tmp_path, method):
    jsd, rejection = sculpting_and_rejection(cache, tmp_path, **method)
    assert jsd < 0.03
    assert rejection > 5  # x alone gives 6.3


def test_without_one_the_mass_is_sculpted(cache, tmp_path):
    assert sculpting_and_rejection(cache, tmp_path)[0] > 0.3


def test_flat_weights_make_each_class_flat_and_keep_its_total(cache):
    stored = Stored(cache / "train.parquet", "cache")
    jets = Chooser(Choice(flat_in="mass"), stored, "spectra")(stored.read(), "train")
    for own in (jets.keep(jets["label"] == label) for label in (0, 1)):
        totals = np.histogram(own["mass"], 5, (25, 240), weights=own["train_weight"])[0]
        assert totals / totals.mean() == pytest.approx(1, abs=0.1)
        assert own["train_weight"].mean() == pytest.approx(1)


@torch.no_grad()
def test_backgrounds_that_are_each_unsculpted_are_not_shifted_though_their_mixture_changes_with_mass():
    rng, block = np.random.default_rng(0), random_jets([0] * 30000, 0, 2)
    mass = np.where(block.label == 1, rng.beta(2, 1, 30000), rng.beta(1, 2, 30000))
    score = rng.normal(np.array([2.0, 1.0, -2.0])[block.label])
    tagger = Tagger(QuantileShift(StoredScore(0, 1, 3), 3, 0.5), 0, 1)
    block = replace(block, jets=np.stack([np.sinh(score), mass], axis=1).astype("f4"))
    tagger.network.fill([tagger.prepared(each.batch) for each in packed(block, "none", batch_size=5000)])
    knots, shifts = tagger.network.knots.numpy(), tagger.network.shifts.numpy()
    assert shifts[knots < 0.5].mean() == pytest.approx(shifts[knots > 0.5].mean(), abs=0.1)
