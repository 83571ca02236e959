import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from jetloom.evaluation.bootstrap import Jets
from jetloom.evaluation.discriminant import discriminant
from jetloom.evaluation.metrics import LIMIT, UNDECIDED, Task, rows
from jetloom.evaluation.performance import measure
from jetloom.evaluation.roc import Ranking, areas, efficiencies


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans(), st.floats(0.1, 5)), max_size=30))
def test_auc_with_ties_and_weights_is_scikit_learns(jets):
    score, label, weight = map(np.array, zip((1, False, 1.0), (2, True, 1.0), *jets, strict=True))
    ours = areas(efficiencies(Ranking(score, label, 2).passing(weight)), 1)[0]
    assert ours == pytest.approx(roc_auc_score(label, score, sample_weight=weight))


def test_d_b():
    found = discriminant(
        {"b": np.array([0.6]), "c": np.array([0.3]), "light": np.array([0.1])}, "b", {"c": 0.05, "light": 0.95}
    )
    assert found[0] == pytest.approx(np.log(0.6 / 0.11))


def gaussians(separation, size=4000, seed=0, copies=1, transform=lambda score: score, test_shift=0.0):
    """Unit Gaussians, with `copies` of each jet in its event."""
    rng, label = np.random.default_rng(seed), np.arange(2 * size) % 2
    events = np.arange(4 * size).reshape(2, -1)
    jets = [Jets(*(np.repeat(values, copies) for values in (label, np.ones(2 * size), own))) for own in events]
    scores = [transform(np.repeat(rng.normal(separation * (1 - label) + shift), copies)) for shift in (0, test_shift)]
    return measure([tuple(scores)], *jets, 2, 0, np.array([0.7]), 100)


def metrics(model, baseline=None, size=4000):
    return {row["metric"]: row for row in rows(Task(["s", "b"], 0, [0.7], np.array([size, size])), model, baseline)}


def test_values_and_errors_match_the_closed_form_and_repeated_experiments():
    experiments = [metrics(gaussians(2, 1000, seed)) for seed in range(40)]
    for name, truth in (("auc", norm.cdf(2 / np.sqrt(2))), ("rejection", 1 / norm.sf(2 + norm.ppf(0.3)))):
        values, errors = ([each[name][key] for each in experiments] for key in ("value", "error"))
        assert np.mean(values) == pytest.approx(truth, abs=3 * np.std(values) / np.sqrt(40))
        assert np.mean(errors) == pytest.approx(np.std(values), rel=0.3)


def test_events_are_resampled_not_jets():
    assert metrics(gaussians(2, copies=4))["auc"]["error"] == pytest.approx(metrics(gaussians(2))["auc"]["error"])


def test_comparisons_are_paired():
    found = metrics(gaussians(2), gaussians(2, transform=np.exp))
    assert (found["rejection_ratio"]["value"], found["rejection_ratio"]["error"]) == pytest.approx((1, 0))
    assert "note" not in found["rejection_ratio"]


def test_cuts_come_from_the_validation_split_alone():
    plain, shifted = metrics(gaussians(2)), metrics(gaussians(2, test_shift=1))
    assert shifted["cut"] == plain["cut"]
    assert shifted["efficiency"]["value"] > 0.9


def test_no_survivor_is_a_limit_and_few_are_undecided():
    found = metrics(gaussians(20), gaussians(2))
    assert (found["rejection"]["note"], found["rejection"]["value"]) == (LIMIT, pytest.approx(4000 / 2.996, rel=1e-3))
    assert metrics(gaussians(3.5), gaussians(2))["rejection_ratio"]["note"] == UNDECIDED


def test_a_perfect_auc_of_a_few_jets_claims_no_precision():
    found = metrics(gaussians(20, size=3), size=3)["auc"]
    assert (found["value"], found["note"]) == (1, UNDECIDED)
    assert np.isnan(found["error"])
