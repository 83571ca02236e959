"""The study `flavour` at size smoke, with its figures' numbers against plain sums over the published predictions."""

import csv
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
from helpers import flat, one_row, run_study
from sklearn.metrics import roc_auc_score

pytestmark = pytest.mark.xdist_group("flavour")
RESULTS = Path("results/flavour")


@pytest.fixture(scope="module")
def rows(folder):
    lean = {name: {"bootstrap": 20, "analyses": {}} for name in ("ttbar", "zprime", "c-tagging")}
    return run_study("flavour", evaluations=lean)


def top_pairs(model, split="test"):
    """The jets of the evaluation `ttbar`, the model's predictions for them, and D_b."""
    jets, predicted = (
        ak.from_parquet(RESULTS / each / f"{split}.parquet") for each in ("cache", f"predictions/{model}")
    )
    wanted = (jets["sample"] == 0) & (jets.pt < 250)
    p = predicted[wanted]
    return jets[wanted], p, flat(np.log(p.p_b / (0.05 / 0.99 * p.p_c + 0.94 / 0.99 * p.p_light)))


def cut_of(model):
    with (RESULTS / "working_points.csv").open() as stream:
        cuts = {(row["evaluation"], row["model"], row["working_point"]): row for row in csv.DictReader(stream)}
    assert cuts["ttbar", "gn2", "0.7"]["discriminant"] == "log(p_b / (0.05 * p_c + 0.94 * p_light + 0.01 * p_tau))"
    return float(cuts["ttbar", model, "0.7"]["cut"]) - 1e-6


def test_the_report_opens_with_the_claims(rows):
    page = (RESULTS / "report.html").read_text(encoding="utf-8")
    assert page.index("These samples are not the source's") < page.index('<h2 id="evaluation-1">')
    assert page.count('<td class="verdict') == 5
    assert one_row(rows, evaluation="ttbar", model="dl1", metric="auc", background="light") > 0.9


def test_the_published_cuts_give_the_efficiencies_in_each_bin(rows):
    jets, _, score = top_pairs("gn1", "validation")
    assert np.mean(score[flat(jets.label) == 0] >= cut_of("gn1")) == pytest.approx(0.7, abs=0.01)
    jets, _, score = top_pairs("gn1")
    about = {"evaluation": "ttbar", "model": "gn1", "bin": "pt 45 to 70"}
    passed, label = (
        values[flat((jets.pt >= 45) & (jets.pt < 70))] for values in (score >= cut_of("gn1"), flat(jets.label))
    )
    assert one_row(rows, metric="fixed_cut_efficiency", **about) == pytest.approx(passed[label == 0].mean())
    assert one_row(rows, metric="fixed_cut_rejection", background="c", **about) == pytest.approx(
        1 / passed[label == 1].mean()
    )


def test_a_variation_is_scored_at_the_nominal_cut(rows):
    jets, _, score = top_pairs("dl1")
    nominal, cut = np.mean(score[flat(jets.label) == 0] >= cut_of("dl1")), cut_of("dl1")
    (path,) = RESULTS.glob("work/cache/jets_tracks_5-*/test.parquet")
    varied, p = ak.from_parquet(path), ak.from_parquet(RESULTS / "predictions/dl1/varied.tracks -5%.parquet")
    score = flat(np.log(p.p_b / (0.05 / 0.99 * p.p_c + 0.94 / 0.99 * p.p_light)))
    efficiency = np.mean(score[flat((varied["sample"] == 0) & (varied.pt < 250) & (varied.label == 0))] >= cut)
    about = {"evaluation": "ttbar", "model": "dl1", "metric": "varied_efficiency", "working_point": 0.7}
    assert one_row(rows, bin="tracks -5%", **about) == pytest.approx(efficiency / nominal)
    assert efficiency < nominal
    assert one_row(rows, bin="softer shower", **about) == pytest.approx(1, abs=0.2)


def test_tracks_have_their_own_predictions(rows):
    jets, predicted, _ = top_pairs("gn1")
    area = roc_auc_score(flat(jets.track_origin) == 2, flat(predicted.track_p_Primary))
    assert one_row(rows, model="gn1", metric="origin_auc", bin="Primary") == pytest.approx(area, abs=0.01)
    assert area > 0.55
    assert ak.all(predicted.track_found_vertex <= ak.local_index(jets.track_pt))
    assert "track_p_Primary" not in ak.from_parquet(RESULTS / "predictions/gn1_vertex_only/test.parquet").fields
