"""The study `truth_tagging` at size smoke, and its closure test on the toy, where the answer is known."""

from pathlib import Path

import awkward as ak
import numpy as np
import pytest
from helpers import cache_of, flat, one_row, run_study

from jetloom.evaluation.analyses import closure
from jetloom.evaluation.context import Context, Scene
from jetloom.evaluation.tagged_events import gather_events
from jetloom.graphs.generated import generate
from jetloom.study.evaluations import Evaluation
from jetloom.study.tables import SPLITS
from jetloom.study.tagging import TaggedEvents

pytestmark = pytest.mark.xdist_group("truth tagging")
RESULTS = Path("results/truth_tagging")


@pytest.fixture(scope="module")
def rows(folder):
    return run_study("truth_tagging")


def test_every_event_gets_weights_that_follow_from_its_jets_bins(rows):
    weights = ak.from_parquet(RESULTS / "files" / "tag_weights_top pairs.parquet")
    assert len(weights) == sum(len(ak.from_parquet(RESULTS / f"tables/top_pairs/{split}.parquet")) for split in SPLITS)
    events, p = (ak.from_parquet(RESULTS / each / "test.parquet") for each in ("tables/top_pairs", "predictions/gnn"))
    weights, efficiency = weights[weights.split == 2], p.node_p_77_70 + p.node_p_70_60 + p.node_p_60_0
    assert flat(weights.exactly_0_77_gnn) == pytest.approx(flat(ak.prod(1 - efficiency, axis=1)), abs=1e-6)
    assert flat(weights.tags_77).tolist() == flat(ak.sum(events.node_label >= 2, axis=1)).tolist()
    assert set(flat(events.mu)) == {20, 60}
    expected = ak.sum(weights.weight * weights.at_least_2_77_gnn) / ak.sum(weights.weight * (weights.tags_77 >= 2))
    assert one_row(rows, model="gnn", metric="tag_yield_ratio", bin="2 or more") == pytest.approx(expected, rel=1e-5)


def test_the_tagger_and_the_efficiencies_learn_from_different_events_and_none_is_reweighted(rows):
    jets, events = (ak.from_parquet(RESULTS / each / "train.parquet") for each in ("cache", "tables/top_pairs"))
    assert f'"jets": {ak.sum(jets["sample"] == 0)},' in (RESULTS / "models/tagger/model.json").read_text()
    assert set(flat(events["sample"])) == {1, 2}
    assert set(flat(events.train_weight)) == {1}
    assert one_row(rows, model="toy_map", metric="efficiency_ratio", bin="b") == pytest.approx(1, abs=0.06)


def test_the_networks_probabilities_add_up_to_each_flavours_training_tags(rows):
    events, p = (
        ak.from_parquet(RESULTS / each / "train.parquet") for each in ("tables/toy_events", "predictions/toy_gnn")
    )
    sums = (np.bincount(flat(events.node_flavour), flat(own)) for own in (p.node_p_60_0, events.node_label))
    assert next(sums) == pytest.approx(next(sums), rel=2e-3)


def test_true_efficiencies_close_and_those_blind_to_the_neighbours_do_not(tmp_path, monkeypatch):
    generate(tmp_path / "skim.parquet", "tagging", {}, 200_000, 1)
    jets = cache_of(tmp_path / "jets", {"toy": [tmp_path / "skim.parquet"]}, split={"test": 0.8})
    columns = ["pt", "eta", "phi", "mass", "truth_efficiency"]
    settings = TaggedEvents(score="score", signal="b", working_points=0.6, cuts=0)
    gather_events(tmp_path, {split: jets / f"{split}.parquet" for split in SPLITS}, columns, settings, None)
    scene = Scene("toy", {"test": tmp_path / "test.parquet"}, {}, Evaluation(signal="100_60", bootstrap=30))
    context = Context(scene, tmp_path)
    nodes = context.test.table(["node_truth_efficiency", "node_flavour"]).nodes["node"]
    true = nodes["truth_efficiency"].astype(float)
    blind = (np.bincount(nodes["flavour"], true) / np.bincount(nodes["flavour"]))[nodes["flavour"]]
    monkeypatch.setattr(closure, "efficiencies", lambda *_: {"true": [true], "blind": [blind]})
    found = {
        (row["model"], row["metric"], row["bin"]): row for row in closure.analyse(context, closure.Options()).metrics
    }
    for variable in ("mass", "dR"):
        assert found["true", "closure_chi2", variable]["value"] == pytest.approx(1, abs=0.6)
    assert found["blind", "closure_chi2", "dR"]["value"] > 4
    near = found["true", "closure_ratio", "small dR"]
    assert near["value"] == pytest.approx(1, abs=3 * near["error"])
    assert found["blind", "closure_ratio", "small dR"]["value"] > 1.8
    assert found["blind", "sample_gain", "b, b"]["value"] == pytest.approx(1 / blind.max() ** 2)
