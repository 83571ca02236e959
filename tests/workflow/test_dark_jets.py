"""The shipped study `dark_jets`, at size smoke."""

from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from helpers import run_study
from pydantic import validate_call
from sklearn.metrics import roc_auc_score

from jetloom import shipped
from jetloom.errors import JetloomError
from jetloom.graphs.store import Stored, writing
from jetloom.planning.plan import plan_study
from jetloom.study.load import load_study
from jetloom.table import Table
from jetloom.training.train import train


def planned(**overrides):
    return plan_study(load_study([shipped.find("study", "dark_jets")], {"size": "smoke"} | overrides))


@pytest.fixture(scope="module")
def values(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("dark_jets")):
        yield {(row["model"], row["metric"], row["bin"]): float(row["value"]) for row in run_study("dark_jets")}


def test_only_the_flat_network_depends_on_the_order_of_constituents(values):
    assert values["gat_A", "shuffled_score_change", ""] < 1e-3
    assert values["mlp_A", "shuffled_score_change", ""] > 0.3


def test_baselines_limits_and_trials_are_reported(values):
    jets = Stored(Path("results/dark_jets/cache/test.parquet"), "cache").read(["constituents", "label", "weight"])
    jets = jets.keep(np.isin(jets["label"], [0, 3]))
    assert roc_auc_score(jets["label"] == 0, jets["constituents"]) > 0.7 < values["count", "auc", ""]
    assert values["ptD", "auc", ""] > 0.6  # lower for dark jets, so it is cut on from below
    kept = [values["A", "dijet_mass_kept", f"first {limit}"] for limit in (10, 50, 150)]
    assert kept[0] < kept[1] < kept[2] == pytest.approx(1, abs=0.005)
    lowest, mean, highest = (values["gat_svdd_trials", metric, ""] for metric in ("auc_lowest", "auc", "auc_highest"))
    assert lowest < mean == pytest.approx((lowest + highest) / 2)
    assert "Tuning: gat_svdd" in Path("results/dark_jets/report.html").read_text(encoding="utf-8")


def test_signal_has_no_part_in_an_unsupervised_model(values, tmp_path):
    (job,) = (job for job in planned().jobs.by_key.values() if (job.stage, job.title) == ("train", "gat_autoencoder"))
    for split in ("train", "validation"):
        stored = Stored(Path(f"results/dark_jets/cache/{split}.parquet"), "cache")
        jets = Table.join(list(stored.chunks()))
        jets = jets.keep(jets["label"] == stored.metadata["classes"].index("QCD"))
        with writing(tmp_path / f"{split}.parquet", "cache") as writer:
            writer.metadata = stored.metadata
            writer.write(jets.with_column("train_weight", jets["train_weight"][::-1]))  # which the signal's pT sets
    validate_call(train)(**job.call["arguments"] | {"cache": tmp_path, "out": tmp_path})
    assert (tmp_path / "weights.safetensors").read_bytes() == (job.folder / "weights.safetensors").read_bytes()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"models": {"dominant": {"classes": ["A", "QCD"]}}}, "background alone"),
        ({"models": {"gat_A": {"options": {"head": 2}}}}, "'heads'"),
        ({"graphs": {"compute": ["rank", "substructure"]}}, r"compute: \[rest_frame\]"),
        ({"graphs": {"compute": ["rest_frame", "substructure"]}}, r"compute: \[rank\]"),
    ],
)
def test_mistakes_are_named_before_any_job(overrides, message):
    with pytest.raises(JetloomError, match=message):
        planned(**overrides)


@pytest.mark.parametrize("size", ["small", "paper"])
def test_the_larger_sizes_plan(size):
    assert len(planned(size=size).report.call["arguments"]["claims"]) == 7
