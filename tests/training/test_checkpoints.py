"""A training that is interrupted, and then run again, ends with the weights of one that never was."""

import os
import shutil

import pytest
import torch
from helpers import cache_of
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from jetloom.files import read_json
from jetloom.models.dips import DIPS
from jetloom.nn.dropout import dropout
from jetloom.study.models import Training
from jetloom.training import checkpoint, step
from jetloom.training.saved import Blueprint
from jetloom.training.train import train

INPUTS = ["pt", "track_d0_significance", "track_z0_significance"]


class Noisy(DIPS):
    def forward(self, batch):
        outputs = super().forward(batch)
        return outputs | {"jet": dropout(outputs["jet"], 0.1 * self.training)}


class TwoPhases(Noisy):
    phases = {"first": 0.5, "second": 1}  # noqa: RUF012


class Killed(Exception):
    pass


@pytest.fixture
def run(toy_cache, monkeypatch):
    """Train with a checkpoint every second step, and be killed in step `stop`. Returns the number of steps taken."""
    real = step.Steps.train

    def run(out, stop=None, network="Noisy", cache=toy_cache, seed=1, **settings):
        taken = []

        def counted(*arguments):
            taken.append(None)
            if len(taken) == stop:
                raise Killed
            return real(*arguments)

        monkeypatch.setattr(step.Steps, "train", counted)
        monkeypatch.setattr(checkpoint.Checkpoints, "due", lambda _: bool(stop) and len(taken) % 2 == 0)
        settings = Training(**{"epochs": 3, "batch_size": 400, "learning_rate": 0.01, "device": "cpu"} | settings)
        blueprint = Blueprint(f"{__name__}:{network}", {}, INPUTS, ["b", "c", "light"])
        try:
            train(out, "net", cache, blueprint, settings, seed)
        except Killed:
            assert not (out / "model.json").exists()
        return len(taken)

    return run


def assert_same(a, b):
    weights = [load_file(folder / "weights.safetensors") for folder in (a, b)]
    assert all(torch.equal(value, weights[1][name]) for name, value in weights[0].items())
    histories = [[row | {"jets_per_second": 0} for row in read_json(x / "model.json")["history"]] for x in (a, b)]
    assert histories[0] == histories[1]


@pytest.mark.parametrize(
    "how", [{}, {"network": "TwoPhases"}, {"epochs": 30, "patience": 1, "learning_rate": 0.3}], ids=str
)
def test_it_resumes_from_any_step_and_repeats_at_most_one(how, run, tmp_path):
    total = run(tmp_path / "whole", **how)
    for stop in (3, total // 2, total):
        run(tmp_path / str(stop), stop, **how)
        assert total - stop + 1 <= run(tmp_path / str(stop), **how) <= total - stop + 2
        assert_same(tmp_path / "whole", tmp_path / str(stop))
        assert not (tmp_path / str(stop) / "checkpoints").exists()


def test_it_resumes_a_stream_many_times_and_logs_each_epoch_once(run, toy_skim, tmp_path, monkeypatch):
    monkeypatch.setattr("jetloom.graphs.store.ROW_GROUP", 300)
    streamed = {"cache": cache_of(tmp_path / "cache", {"ttbar": [toy_skim]}), "memory_gb": 1e-3}
    run(tmp_path / "whole", **streamed)
    attempts = 0
    while not (tmp_path / "cut" / "model.json").exists() and attempts < 20:
        attempts += bool(run(tmp_path / "cut", 6, **streamed))
        for path in tmp_path.glob("cut/tensorboard/events.*"):  # TensorBoard orders them by the second they began in
            path.rename(path.with_name(f"{attempts:02}.tfevents"))
    assert attempts > 3
    assert_same(tmp_path / "whole", tmp_path / "cut")
    logged = EventAccumulator(str(tmp_path / "cut" / "tensorboard")).Reload().Scalars("validation_loss")
    history = read_json(tmp_path / "cut" / "model.json")["history"]
    assert [event.value for event in logged] == pytest.approx([row["validation_loss"] for row in history])


@pytest.mark.parametrize("change", ["seed", "learning_rate", "cache"])
def test_a_checkpoint_of_another_training_is_not_resumed(change, run, toy_skim, tmp_path, capsys):
    other = {"seed": 2, "learning_rate": 0.02}.get(change)
    other = {change: other or cache_of(tmp_path / "cache", {"ttbar": [toy_skim]}, features={}, reweight=["eta"])}
    total = run(tmp_path / "whole", **other)
    run(tmp_path / "cut", 5)
    assert run(tmp_path / "cut", **other) == total
    assert "from other settings, data or hardware" in capsys.readouterr().err
    assert_same(tmp_path / "whole", tmp_path / "cut")


def flip_a_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize("damage", [lambda path: os.truncate(path, path.stat().st_size // 2), flip_a_bit])
def test_a_damaged_checkpoint_is_named_and_the_one_before_is_resumed(damage, run, tmp_path, capsys):
    total = run(tmp_path / "whole")
    run(tmp_path / "one", 5)
    (latest,) = (tmp_path / "one").rglob("latest.*")
    damage(latest)
    shutil.copytree(tmp_path / "one", tmp_path / "both")
    damage(*(tmp_path / "both").rglob("previous.*"))
    assert (run(tmp_path / "one"), run(tmp_path / "both")) == (total - 2, total)
    assert f"{latest} is damaged" in capsys.readouterr().err
    assert_same(tmp_path / "whole", tmp_path / "one")
    assert_same(tmp_path / "whole", tmp_path / "both")
