"""The top label against a plain loop, images against their symmetries, and sequences against fastjet."""

from itertools import chain

import fastjet
import numpy as np
import pytest
from helpers import delta_r, pythia_settings
from hypothesis import given
from hypothesis import strategies as st

from jetloom.physics.clustering import anti_kt
from jetloom.physics.images import align, images
from jetloom.physics.kinematics import cartesian, wrap
from jetloom.physics.sequences import decluster
from jetloom.physics.tops import top_labels
from jetloom.ragged import Ragged
from jetloom.simulate.pythia import Generator


def pronged_jets(counts, seed=0, spread=0.3):
    """Three prongs in each, about an axis that is often near phi = pi."""
    rng, jets = np.random.default_rng(seed), Ragged.from_counts(np.array(counts), {})
    prongs = rng.normal(0, spread, (2, jets.n_rows, 3)) + rng.normal([[[0]], [[3]]], 0.5, (2, jets.n_rows, 1))
    eta, phi = prongs[:, jets.row, rng.integers(0, 3, jets.n_items)] + rng.normal(0, 0.08, (2, jets.n_items))
    pt, mass = rng.lognormal(1.5, 1.2, jets.n_items), rng.uniform(0.05, 0.5, jets.n_items)
    return jets.with_columns(pt=pt, eta=eta, phi=wrap(phi), mass=mass)


def image_of(parts):
    x, y = align(parts)
    return images(parts.with_columns(x=x, y=y, value=parts["pt"]), 37, 1.5).toarray().reshape(-1, 37, 37)


@given(st.floats(-2, 2), st.floats(-np.pi, np.pi), st.floats(-np.pi, np.pi), st.sampled_from([1, -1]))
def test_a_shifted_rotated_or_mirrored_jet_has_the_same_image(eta_shift, phi_shift, angle, mirror):
    parts = pronged_jets([30, 0, 1, 2, 3, 80, 12, 45])
    moved = (parts["eta"] + 1j * mirror * wrap(parts["phi"] - 3)) * np.exp(1j * angle)
    other = parts.with_columns(eta=moved.real + eta_shift, phi=wrap(moved.imag + phi_shift))
    np.testing.assert_allclose(image_of(other), image_of(parts))


def test_an_image_is_centred_lies_along_x_and_is_heaviest_at_the_top_right():
    parts = pronged_jets([25] * 40, spread=0.7)
    found, edges = image_of(parts), np.linspace(-1.5, 1.5, 38)
    for image, pt, x, y in zip(found, *(each.reshape(40, 25) for each in (parts["pt"], *align(parts))), strict=True):
        spread = np.cov(x, y, aweights=pt)
        assert [pt @ x, pt @ y, spread[0, 1]] == pytest.approx([0, 0, 0], abs=1e-4)
        assert spread[0, 0] > spread[1, 1]
        assert np.histogram2d(x, y, [[-9, 0, 9]] * 2, weights=pt)[0].argmax() == 3
        np.testing.assert_allclose(image, np.histogram2d(x, y, [edges] * 2, weights=pt)[0])
    assert found.sum() < parts["pt"].sum()  # some lay outside


def by_fastjet(vectors, radius):
    clustering = fastjet._swig.ClusterSequence(
        [fastjet.PseudoJet(*vector) for vector in vectors], fastjet.JetDefinition(fastjet.cambridge_algorithm, radius)
    )
    root = max(clustering.inclusive_jets(), key=lambda jet: jet.pt())

    def splits(jet):
        while jet.has_pieces():
            jet, softer = sorted(jet.pieces(), key=lambda piece: -piece.pt())
            yield softer, jet.kt_distance(softer) / radius**2

    left = sorted((softer for softer, _ in splits(root)), key=lambda jet: -jet.pt())
    branches = [[distance for _, distance in splits(start)] for start in [root, *left[:2]]] + [[], []]
    padded = [(branch + [0] * size)[:size] for branch, size in zip(branches, (20, 10, 10), strict=False)]
    return fastjet._swig.MassDropTagger(0.67, 0.09)(root).m(), list(chain(*padded))


@pytest.mark.parametrize("radius", [0.8, 0.3])
def test_sequences_and_the_mass_drop_tag_are_fastjets(radius):
    parts = pronged_jets([1, 2, 3, 300, *np.random.default_rng(1).integers(4, 90, 100)])
    masses, distances = decluster(parts, radius)
    vectors = np.column_stack(cartesian(*(parts[name] for name in ("pt", "eta", "phi", "mass"))))
    for jet, own in enumerate(np.split(vectors, parts.offsets[1:-1])):
        mass, expected = by_fastjet(own.tolist(), radius)
        assert [masses[jet], *distances[jet]] == pytest.approx([mass, *expected], rel=1e-7)
    assert 0 < np.count_nonzero(masses) < len(masses)


def test_jets_with_no_momentum_have_empty_inputs():
    parts = pronged_jets([0, 2, 0])
    parts = parts.with_columns(pt=0 * parts["pt"])
    assert not any(values.any() for values in (*decluster(parts, 0.8), image_of(parts)))


@pytest.mark.parametrize(("process", "settings"), [("boosted_top", ["24:onIfAny = 11"]), ("dijets", [])])
def test_top_labels_are_those_of_a_walk_down_from_each_top(process, settings):
    generator = Generator([*pythia_settings(process), *settings, "HadronLevel:all = off"], 1)
    generator.start()
    ((_, particles),) = generator.events(60, 60)
    jets, expected = anti_kt(particles.keep(particles["status"] == 1), 0.8, 100).jets, []
    for event in range(jets.n_rows):
        own = particles.take_rows(np.array([event]))
        code, decays = np.abs(own["pid"]), []
        for b in np.flatnonzero((own["status"] <= 23) & (code <= 5) & (code[own["mother"]] == 6)):
            children = np.flatnonzero(own["mother"] == own["mother"][b])
            while 24 in code[children]:
                children = np.flatnonzero(own["mother"] == children[code[children] == 24][0])
            if (code[children] <= 5).all():
                decays.append({name: own[name][[own["mother"][b], b, *children]] for name in ("eta", "phi")})
        for jet in range(*jets.offsets[event : event + 2]):
            axis = {name: jets[name][jet] for name in ("eta", "phi")}
            expected.append(1 if any(delta_r(decay, axis).max() < 0.8 for decay in decays) else -int(6 in code))
    assert top_labels(jets, particles, 0.8).tolist() == expected
    assert set(expected) == ({1, -1} if settings else {0})
