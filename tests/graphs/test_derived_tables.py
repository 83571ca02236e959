"""Track jets, variations, tagged events and subjets' scores, against loops over the rows that they come from."""

import awkward as ak
import numpy as np
import pytest
from helpers import STOCK, cache_of, delta_r, flat, pythia_settings, skimmed

from jetloom.cutflow import Cutflow
from jetloom.errors import JetloomError
from jetloom.evaluation.tagged_events import gather_events
from jetloom.graphs import store
from jetloom.graphs.cache import Skimmed
from jetloom.graphs.distort import distort
from jetloom.graphs.generated import generate
from jetloom.graphs.scores import Feed, join
from jetloom.graphs.store import Stored, writing
from jetloom.simulate.enrichment import enrich_bb, has_bb
from jetloom.simulate.pythia import Generator
from jetloom.study.tables import SPLITS
from jetloom.study.tagging import TaggedEvents
from jetloom.study.variations import Distortion
from jetloom.table import Table


@pytest.mark.parametrize("source", ["toy", "delphes"])
def test_track_jets_lie_in_the_large_r_jets_that_they_name(source, toy_file, tmp_path):
    path = toy_file if source == "toy" else STOCK
    parents, subjets = skimmed(path, tmp_path, "large_r"), skimmed(path, tmp_path, "track_jets")
    places = {key: row for row, key in enumerate(zip(flat(parents.entry), flat(parents.jet_index), strict=True))}
    own = parents[[places[key] for key in zip(flat(subjets.entry), flat(subjets.parent_index), strict=True)]]
    assert len(subjets) > len(parents)
    assert flat(own.mass) == pytest.approx(flat(subjets.parent_mass))
    assert np.quantile(flat(delta_r(own, subjets)), 0.95) < 1
    b = subjets[subjets.HadronConeExclTruthLabelID == 5]
    assert np.all(flat(b.truth_hadron_mass) > 5)
    assert np.all(flat(delta_r(b, {"eta": b.truth_hadron_eta, "phi": b.truth_hadron_phi})) < 0.3)
    assert not flat(subjets[subjets.HadronConeExclTruthLabelID == 0].truth_hadron_pt).any()


def test_track_jets_need_whole_events(public, tmp_path):
    with pytest.raises(JetloomError, match="use the `flavour` recipe"):
        skimmed(public / "jetclass" / "JetClassII_example.root", tmp_path, "track_jets")


def test_enrichment_keeps_every_bb_event_and_the_sum_of_weights():
    generator = Generator(pythia_settings("dijets"), 1)
    generator.start()
    ((weight, particles),) = generator.events(200, 200)
    wanted = has_bb(particles)
    kept = [enrich_bb(weight, particles, 4, np.random.default_rng(seed)) for seed in range(30)]
    assert 3 < wanted.sum() < 50
    assert kept[0][0][has_bb(kept[0][1])].tolist() == [1] * wanted.sum()
    assert np.mean([own.sum() for own, _ in kept]) == pytest.approx(200, rel=0.07)
    assert np.mean([len(own) for own, _ in kept]) == pytest.approx(wanted.sum() + (~wanted).sum() / 4, rel=0.07)


def test_each_distortion_does_what_it_says_in_any_chunk(toy_skim):
    jets, cutflow = Stored(toy_skim, "skim").read(), Cutflow()
    scaled = distort(jets, Distortion(jet_energy_scale=1.1), cutflow)
    for name, shift in (
        ("part_log_pt", np.log(1.1)),
        ("part_log_pt_fraction", 0),
        ("track_log_pt_fraction", -np.log(1.1)),
    ):
        assert np.abs(scaled[name] - jets[name] - shift).max() < 1e-4
    assert np.allclose(scaled["pt"], 1.1 * jets["pt"])

    smeared = distort(jets, Distortion(impact_parameter_resolution=1.25), cutflow)
    for name in ("d0", "z0_sin_theta"):
        pull = (smeared[f"track_{name}"] - jets[f"track_{name}"]) / jets[f"track_{name}_error"]
        assert pull.std() == pytest.approx(0.75, rel=0.02)
    assert np.allclose(np.abs(smeared["track_d0_significance"]), np.abs(smeared["track_d0"]) / jets["track_d0_error"])

    fewer = distort(jets, lossy := Distortion(track_efficiency=0.9), cutflow)
    lost = jets.nodes["track"].n_items - fewer.nodes["track"].n_items
    assert (
        lost == cutflow.steps["track"]["lost in the variation"] == pytest.approx(0.1 * len(jets["track_pt"]), rel=0.05)
    )
    rows = np.arange(50, 90)
    assert distort(jets.take(rows), lossy, cutflow)["track_pt"].tolist() == fewer.take(rows)["track_pt"].tolist()


def test_a_class_has_its_share_of_the_training_weight(toy_skim, tmp_path):
    classes = {
        "b": {"select": "HadronConeExclTruthLabelID == 5", "share": 3},
        "light": "HadronConeExclTruthLabelID == 0",
    }
    jets = Stored(cache_of(tmp_path, {"t": Skimmed([toy_skim])}, classes) / "train.parquet", "cache").read()
    assert np.bincount(jets["label"], jets["train_weight"]) / jets.n_rows == pytest.approx([0.75, 0.25], rel=1e-4)


def files_of(cache):
    return {split: cache / f"{split}.parquet" for split in SPLITS}


def test_tagged_events_are_whole_across_row_groups_with_cuts_from_the_validation_split(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "ROW_GROUP", 101)
    generate(tmp_path / "skim.parquet", "tagging", {}, 1500, 1)
    files = files_of(cache_of(tmp_path / "jets", {"toy": [tmp_path / "skim.parquet"]}))
    settings = TaggedEvents(score="score", signal="b", working_points=[0.3, 0.7])
    gather_events(tmp_path, files, ["pt", "score"], settings, None)

    for split, path in files.items():
        jets, events = ak.from_parquet(path), ak.from_parquet(tmp_path / f"{split}.parquet")
        assert flat(events.node_pt).tolist() == flat(jets.pt).tolist()
        assert flat(ak.num(events.node_pt)).tolist() == np.unique(flat(jets.entry), return_counts=True)[1].tolist()
    validation, test = (ak.from_parquet(tmp_path / f"{split}.parquet") for split in SPLITS[1:])
    scores = flat(validation.node_score[validation.node_flavour == 0])
    cuts = [np.sort(scores)[::-1][int(np.ceil(share * len(scores) - 1e-9)) - 1] for share in (0.7, 0.3)]
    assert flat(test.node_label).tolist() == [sum(score >= cut for cut in cuts) for score in flat(test.node_score)]


def write(path, kind, metadata=None, **columns):
    with writing(path, kind) as writer:
        writer.metadata = metadata or {}
        writer.write(Table(len(next(iter(columns.values()))), {name: np.array(own) for name, own in columns.items()}))


def test_a_jet_gets_the_scores_of_its_three_hardest_subjets_unless_truth_chose_them(tmp_path):
    def joined(in_no_class):
        about = {"samples": {"s": {"cutflow": {"steps": {"jet": {"in no class": in_no_class}}}}}}
        keys = {"file_id": [1] * 6, "entry": [0, 0, 0, 0, 0, 2], "parent_index": [1, 0, 1, 1, 1, 0]}
        write(tmp_path / "subjets.parquet", "cache", about, **keys, pt=[10.0, 20, 50, 30, 40, 9])
        feed = Feed(tmp_path / "predicted", ["b"], {"test": tmp_path / "subjets.parquet"})
        join(tmp_path / "out", {"test": tmp_path / "jets.parquet"}, {"net": feed})
        both = Stored(tmp_path / "jets.parquet", "cache", tmp_path / "out" / "test.parquet")
        return np.transpose([both.read([name])[name] for name in feed.columns("net")])

    write(tmp_path / "jets.parquet", "cache", file_id=[1, 1, 2], entry=[0, 0, 2], jet_index=[0, 1, 0], label=[0] * 3)
    write(tmp_path / "predicted" / "test.parquet", "predictions", p_b=np.exp(-np.arange(1.0, 7)))
    assert joined(0) == pytest.approx(-np.array([[2, 0, 0], [3, 5, 4], [0, 0, 0]]))
    with pytest.raises(JetloomError, match="truth would decide"):
        joined(4)
