import awkward as ak
import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import FLAVOURS, cache_of, flat
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.loader import DataLoader

from jetloom import files
from jetloom.errors import JetloomError
from jetloom.graphs.cache import Skimmed
from jetloom.graphs.dataset import JetDataset
from jetloom.graphs.split import TRAIN, split_of
from jetloom.graphs.store import Stored, writing
from jetloom.graphs.weights import equalising_weights
from jetloom.study.tables import SPLITS, Split


def splits(cache):
    return [ak.from_parquet(cache / f"{split}.parquet") for split in SPLITS]


def altered(skim, out, change=lambda table: table, **file):
    """A copy of a skim, with its table changed and its file described otherwise."""
    stored = Stored(skim, "skim")
    with writing(out, "skim") as writer:
        writer.write(change(stored.read()))
        writer.metadata = stored.metadata | {"files": [stored.metadata["files"][0] | file]}
    return out


def test_the_cutflow_adds_up_to_what_is_in_the_files(toy_cache):
    rows, about = ak.concatenate(splits(toy_cache)), Stored(toy_cache / "test.parquet", "cache").metadata
    sample = about["samples"]["ttbar"]
    left = {level: 2 * steps["read"] - sum(steps.values()) for level, steps in sample["cutflow"]["steps"].items()}
    kept = {"event": len(set(rows.entry.tolist())), "jet": len(rows), "track": len(flat(rows.track_pt))}
    assert left == kept | {"file": 1, "part": len(flat(rows.part_pt))}
    assert sample["cutflow"]["steps"]["event"]["read"] == 700
    assert sample["cutflow"]["steps"]["jet"]["prompt electron or muon"] > 0
    assert list(sample["jets"].values()) == [np.bincount(flat(part.label)).tolist() for part in splits(toy_cache)]
    assert (about["format"], about["format_version"]) == ("cache", 1)


def test_tracks_are_cut_and_ordered_as_atlas_does(toy_skim, tmp_path):
    rows = splits(
        cache_of(tmp_path, {"ttbar": [toy_skim]}, tracks={"limit": 5}, features={"n": "count(track_pt > 0)"})
    )[0]
    skim = ak.from_parquet(toy_skim)
    for row in rows[:50]:
        (own,) = skim[(skim.entry == row.entry) & (skim.jet_index == row.jet_index)].tolist()
        tracks = [
            {name[6:]: own[name][i] for name in own if name.startswith("track_")} for i in range(len(own["track_pt"]))
        ]
        good = [
            t["d0_significance"]
            for t in tracks
            if t["pt"] > 0.5 and abs(t["eta"]) <= 2.5 and abs(t["d0"]) < 3.5 and abs(t["z0_sin_theta"]) < 5
            if t["n_pixel_holes"] <= 1 and t["n_pixel_holes"] + t["n_sct_holes"] <= 2
            if t["n_pixel_shared"] + t["n_sct_shared"] / 2 <= 1
        ]
        assert row.track_d0_significance.tolist() == sorted(good, key=lambda s: -abs(s))[:5]
        assert row.n == min(len(good), 5)


def test_the_split_is_by_event_and_survives_new_names_chunks_and_cuts(toy_skim, toy_cache, tmp_path):
    sides = [set(part.event_id.tolist()) for part in splits(toy_cache)]
    assert sum(map(len, sides)) == len(set.union(*sides))
    halves = [
        altered(
            toy_skim, tmp_path / f"{odd}.parquet", lambda t, odd=odd: t.keep(t["entry"] % 2 == odd), path=f"new{odd}"
        )
        for odd in (1, 0)
    ]
    for side, part in zip(
        sides, splits(cache_of(tmp_path, {"other": halves}, select="pt > 50 and abs(eta) < 2")), strict=True
    ):
        assert set() < set(part.event_id.tolist()) <= side


def test_split_fractions():
    assert np.bincount(split_of(np.arange(100_000), Split())) / 1e5 == pytest.approx([0.7, 0.1, 0.2], abs=0.005)


def test_duplicate_events_are_an_error_that_names_the_files(toy_skim, tmp_path):
    with pytest.raises(JetloomError, match=r"events twice.*ttbar\.root and copy\.root"):
        cache_of(
            tmp_path / "cache", {"ttbar": [toy_skim, altered(toy_skim, tmp_path / "copy.parquet", path="copy.root")]}
        )
    assert not (tmp_path / "cache").exists()


def test_small_row_groups_and_sorting_in_rounds_change_nothing(toy_skim, toy_cache, tmp_path, monkeypatch):
    monkeypatch.setattr("jetloom.graphs.store.ROW_GROUP", 101)  # events' jets now straddle groups
    monkeypatch.setattr("jetloom.graphs.split._SORTED_AT_ONCE", 100)
    small = altered(toy_skim, tmp_path / "small.parquet")
    ours, usual = (
        Stored(cache / "train.parquet", "cache") for cache in (cache_of(tmp_path / "a", {"ttbar": [small]}), toy_cache)
    )
    assert ours.metadata == usual.metadata
    assert ours.read(["train_weight"])["train_weight"].tolist() == usual.read(["train_weight"])["train_weight"].tolist()
    n_events = len(set(Stored(toy_skim, "skim").read(["entry"])["entry"]))
    with pytest.raises(JetloomError, match=f"has {n_events} events twice"):
        cache_of(tmp_path / "b", {"ttbar": [small, toy_skim]})


def test_a_damaged_row_group_is_named(toy_skim, tmp_path):
    data = toy_skim.read_bytes()
    (tmp_path / "holed.parquet").write_bytes(data[:4] + bytes(len(data) // 2) + data[4 + len(data) // 2 :])
    with pytest.raises(JetloomError, match=r"holed\.parquet cannot be read"):
        Stored(tmp_path / "holed.parquet", "skim").read()


def test_evaluation_weights_are_signed_shares_of_the_cross_section(toy_skim, tmp_path):
    def signed(table):
        return table.with_column("weight", np.where(table["entry"] % 10, 3.0, -3.0))

    skim = altered(toy_skim, tmp_path / "signed.parquet", signed, sum_of_weights=3.0 * 560)
    for part in splits(cache_of(tmp_path, {"ttbar": Skimmed([skim], cross_section=7.0)})):
        assert flat(part.weight) == pytest.approx(np.where(flat(part.entry) % 10, 1, -1) * 7 / 560)
        assert ak.min(part.train_weight) >= 0


def test_training_weights_equalise_the_spectra_and_see_only_the_training_split(toy_skim, toy_cache, tmp_path):
    train = splits(toy_cache)[0]
    edges = [0, *Stored(toy_cache / "train.parquet", "cache").metadata["reweighting_edges"]["pt"], np.inf]
    b, c, light = (
        np.histogram(flat(own.pt), edges, weights=flat(own.train_weight))[0]
        for own in (train[train.label == k] for k in range(3))
    )
    assert len(b) > 2
    assert b == pytest.approx(light, rel=1e-4)
    assert c == pytest.approx(light, rel=1e-4)

    def harder_elsewhere(table):
        return table.with_column(
            "pt", np.where(split_of(table["event_id"], Split()) == TRAIN, 1, 3).astype("f4") * table["pt"]
        )

    again = splits(cache_of(tmp_path, {"ttbar": [altered(toy_skim, tmp_path / "s.parquet", harder_elsewhere)]}))[0]
    assert again.train_weight.tolist() == train.train_weight.tolist()


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 99)), max_size=8))
def test_equalising_weights(bins):
    counts = np.array([(5, 9), *bins]).T
    totals = equalising_weights(counts) * counts
    assert totals[0] == pytest.approx(totals[1])
    assert totals.sum() == pytest.approx(counts.sum())


def test_a_class_may_name_its_samples_and_a_sample_be_for_evaluation_only(toy_skim, tmp_path):
    classes = FLAVOURS | {"c": {"select": FLAVOURS["c"], "samples": "one"}}
    samples = {"one": [toy_skim], "two": Skimmed([toy_skim], split="test")}
    train, validation, test = splits(cache_of(tmp_path, samples, classes))
    assert not ak.any(ak.concatenate([train.sample, validation.sample]))
    assert set(test.label[test.sample == 1].tolist()) == {0, 2}


@pytest.mark.parametrize(
    ("classes", "graphs", "message"),
    [
        (FLAVOURS | {"hard": "pt > 100"}, {}, "overlap"),
        (FLAVOURS | {"top": "HadronConeExclTruthLabelID == 6"}, {}, "'top' is empty"),
        (FLAVOURS, {"features": {"track_bad": "log(track_d0)"}}, "track_bad = log"),
    ],
)
def test_bad_classes_and_features(classes, graphs, message, toy_skim, tmp_path):
    with pytest.raises(JetloomError, match=message):
        cache_of(tmp_path, {"ttbar": [toy_skim]}, classes, **graphs)
    assert not list(tmp_path.iterdir())


def test_opens_in_pyarrow_and_as_a_torch_geometric_dataset(toy_cache):
    rows = pq.read_table(toy_cache / "test.parquet").slice(0, 20).to_pylist()
    dataset = JetDataset(toy_cache / "test.parquet", ["pt", "track_d0", "track_pt"])
    for row, graph in zip(rows, next(iter(DataLoader(dataset, 20))).to_data_list(), strict=True):
        assert graph.x.T.tolist() == [row["track_d0"], row["track_pt"]]
        assert (graph.u.item(), graph.y.item()) == (row["pt"], row["label"])
        assert graph.num_edges == len(row["track_pt"]) * (len(row["track_pt"]) - 1)


def test_a_newer_format_is_refused(toy_cache, monkeypatch):
    monkeypatch.setitem(files.FORMAT_VERSIONS, "cache", 0)
    with pytest.raises(JetloomError, match="Upgrade jetloom"):
        Stored(toy_cache / "test.parquet", "cache")
