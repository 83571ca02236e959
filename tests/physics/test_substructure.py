from itertools import combinations

import fastjet
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jetloom.physics.kinematics import cartesian
from jetloom.physics.recombination import ANTI_KT, inclusive_jets
from jetloom.physics.substructure import substructure, summed, trimmed
from jetloom.ragged import Ragged


def random_jets(seed, counts=(30, 0, 1, 2, 3, 12), spread=0.4):
    """They lie across the seam of phi."""
    rng, size = np.random.default_rng(seed), sum(counts)
    phi = (rng.normal(0, spread, size) + 2 * np.pi) % (2 * np.pi) - np.pi
    columns = {"pt": rng.lognormal(2, 1.2, size), "eta": rng.normal(1, spread, size), "phi": phi}
    return Ragged.from_counts(np.array(counts), columns | {"mass": np.zeros(size)})


def pseudojets(jets, row):
    vectors = np.transpose(cartesian(*jets.take_rows(np.array([row])).columns.values()))
    return [fastjet.PseudoJet(*map(float, vector)) for vector in vectors]


def tau(parts, count, scheme):
    sequence = fastjet.ClusterSequence(parts, fastjet.JetDefinition(fastjet.kt_algorithm, 999, scheme))
    axes = sequence.exclusive_jets_up_to(count)
    return sum(part.pt() * min(part.delta_R(axis) for axis in axes) for part in parts)


@given(st.integers(0, 10**6))
def test_substructure_is_fastjets_and_the_plain_sums(seed):
    jets = random_jets(seed, (14, 0, 1, 2, 4))
    found = substructure(jets)
    for row in (0, 4):
        parts, own = pseudojets(jets, row), {name: values[row] for name, values in found.items()}
        total = sum(part.pt() for part in parts)
        e2 = sum(a.pt() * b.pt() * a.delta_R(b) for a, b in combinations(parts, 2)) / total**2
        triples = combinations(parts, 3)
        e3 = (
            sum(a.pt() * b.pt() * c.pt() * a.delta_R(b) * a.delta_R(c) * b.delta_R(c) for a, b, c in triples) / total**3
        )
        kt = fastjet.ClusterSequence(parts, fastjet.JetDefinition(fastjet.kt_algorithm, 100))
        expected = {"e3": e3, "C2": e3 / e2**2, "D2": e3 / e2**3}
        expected |= {f"Split{n}{n + 1}": 100 * kt.exclusive_dmerge(n) ** 0.5 for n in (1, 2)}
        expected["Tau21"] = tau(parts, 2, fastjet.E_scheme) / tau(parts, 1, fastjet.E_scheme)
        expected["Tau32_wta"] = tau(parts, 3, fastjet.WTA_pt_scheme) / tau(parts, 2, fastjet.WTA_pt_scheme)
        assert own == pytest.approx(expected, rel=1e-5)
    assert not any(values[1:3].any() for values in found.values())
    assert [name for name, values in found.items() if values[3] > 1e-9] == ["Split12"]


@given(st.integers(0, 10**6))
def test_trimming_is_fastjets(seed):
    jets = random_jets(seed)
    found = summed(trimmed(jets))
    for row in (0, 2, 5):
        parts = pseudojets(jets, row)
        sequence = fastjet.ClusterSequence(parts, fastjet.JetDefinition(fastjet.kt_algorithm, 0.2))
        kept = sequence.inclusive_jets(0.05 * sum(parts[1:], parts[0]).pt())
        jet = sum(kept[1:], kept[0])
        assert (found["pt"][row], found["mass"][row]) == pytest.approx((jet.pt(), jet.m()), rel=1e-6, abs=1e-4)


def plain_variable_r(parts, rho, least, most):
    jets = []
    while parts:
        beams = [(np.clip(rho / a.pt(), least, most) ** 2 / a.pt2(), i, i) for i, a in enumerate(parts)]
        pairs = combinations(enumerate(parts), 2)
        _, i, j = min(beams + [(a.squared_distance(b) / max(a.pt2(), b.pt2()), i, j) for (i, a), (j, b) in pairs])
        if i == j:
            jets.append(parts.pop(i))
        else:
            parts[i] = parts.pop(j) + parts[i]
    return sorted((jet.pt() for jet in jets), reverse=True)


@pytest.mark.parametrize("seed", range(10))
def test_variable_r_is_the_plain_algorithm_and_with_one_radius_fastjets(seed):
    inputs = random_jets(seed, (0, 40, 3), spread=0.25)
    inputs = inputs.with_columns(pt=3 * inputs["pt"])
    jets, owner = inclusive_jets(inputs, ANTI_KT, (30.0, 0.02, 0.4))
    assert jets["pt"][jets.row == 1] == pytest.approx(plain_variable_r(pseudojets(inputs, 1), 30, 0.02, 0.4))
    assert np.bincount(owner, inputs["pt"] * np.cos(inputs["phi"])) == pytest.approx(jets["pt"] * np.cos(jets["phi"]))

    fixed = inclusive_jets(inputs, ANTI_KT, (0.0, 0.3, 0.3))[0]
    sequence = fastjet.ClusterSequence(pseudojets(inputs, 1), fastjet.JetDefinition(fastjet.antikt_algorithm, 0.3))
    assert fixed["pt"][fixed.row == 1] == pytest.approx(
        sorted((j.pt() for j in sequence.inclusive_jets()), reverse=True)
    )
