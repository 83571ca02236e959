import numpy as np
import pytest
import vector
from scipy.stats import norm

from jetloom.deploy.shuffled import shuffled
from jetloom.evaluation.analyses.node_limit import leading_pairs, summed
from jetloom.evaluation.analyses.significance import best_cuts
from jetloom.evaluation.bootstrap import Jets
from jetloom.ragged import Ragged
from jetloom.table import Table


def test_the_best_cuts_of_two_gaussians():
    size = 20_000
    scores = norm.ppf((np.arange(size) + 0.5) / size)
    jets = Jets(np.repeat([0, 1], size), np.repeat([5.0, 0.1], size), np.arange(2 * size))
    significant, balanced = best_cuts(np.concatenate([scores, scores + 1.5]), jets)
    grid = np.linspace(0, 5, 5000)
    assert significant == pytest.approx(grid[np.argmax(norm.sf(grid - 1.5) / np.sqrt(norm.sf(grid)))], abs=0.1)
    assert balanced == pytest.approx(0.75, abs=0.02)
    # Further apart, the improvement keeps rising, and the cut stops where 25 background jets are left.
    significant, _ = best_cuts(np.concatenate([scores, scores + 4]), jets)
    assert np.sum(scores >= significant) in (25, 26)


def test_sums_of_first_constituents_and_leading_pairs():
    rng = np.random.default_rng(0)
    parts, jets = ({name: rng.uniform(0.1, 2, size) for name in ("pt", "eta", "phi", "mass")} for size in (7, 2))
    found = summed(Table(2, jets, {"part": Ragged.from_counts(np.array([5, 2]), parts)}), [3])
    expected = [
        vector.array(jets)[0],
        vector.array(parts)[:3].sum(),
        vector.array(jets)[1],
        vector.array(parts)[5:].sum(),
    ]
    assert found.T.reshape(4, 4) == pytest.approx(np.array([[each.px, each.py, each.pz, each.E] for each in expected]))

    keys = {"file_id": [1, 2, 1, 1, 1, 1, 2], "entry": [0, 3, 3, 0, 5, 5, 3], "jet_index": [1, 1, 0, 0, 1, 2, 0]}
    first, second = leading_pairs(Table(7, {name: np.array(values) for name, values in keys.items()}))
    assert (first.tolist(), second.tolist()) == ([3, 6], [0, 1])


def test_shuffling_keeps_nodes_whole_and_in_their_jets_and_ranks_them_anew():
    nodes = Ragged.from_counts(np.array([20, 0, 30]), {"a": np.arange(50), "b": -np.arange(50)})
    mixed = shuffled(nodes.with_columns(rank=nodes.place), np.random.default_rng(0))
    assert sorted(mixed["a"][:20]) == list(range(20)) != mixed["a"][:20].tolist()
    assert (mixed["a"] == -mixed["b"]).all()
    assert (mixed["rank"] == nodes.place).all()
