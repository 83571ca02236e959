"""Packing never shows in a result."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from networks import packed, random_jets

from jetloom.models.registry import ARCHITECTURES
from jetloom.table import node_kind
from jetloom.training.packing import Packer, Shape
from jetloom.training.saved import Blueprint

COUNTS = [5, 0, 1, 32, 12, 2, 45, 7, 0, 19, 3, 0]


@given(
    st.lists(st.integers(0, 50), min_size=1, max_size=60),
    st.integers(1, 20),
    st.sampled_from(["ordered", "unordered"]),
    st.booleans(),
)
def test_every_jet_is_packed_once_whole_and_with_its_pairs(counts, batch_size, pairs, fixed):
    block = random_jets(counts)
    packer = Packer.suiting(np.array([4, 9, 30]), batch_size, pairs, fixed)
    seen = []
    for each in packed(block, pairs, batch_size, packer.width, packer.fixed):
        batch = each.batch
        assert each.shape == packer.fixed or not fixed or min(counts[jet] for jet in each.jets) > packer.width
        expected = set()
        for place, jet in enumerate(each.jets):
            slots = (batch.jet_of_node == place).nonzero()[:, 0].tolist()
            assert batch.nodes[slots].tolist() == block.nodes[block.offsets[jet] : block.offsets[jet + 1]].tolist()
            assert len({slot // batch.width for slot in slots}) <= 1
            expected |= {(i, j) for i in slots for j in slots if pairs == "ordered" or i >= j}
        found = list(zip(batch.receiver[batch.pair_mask].tolist(), batch.sender[batch.pair_mask].tolist(), strict=True))
        assert sorted(found) == sorted(expected)
        assert batch.weight.tolist() == block.weight[each.jets].tolist() + [0] * (batch.n_jets - len(each.jets))
        seen += each.jets.tolist()
    assert sorted(seen) == list(range(len(counts)))


def test_fixed_batches_are_full_and_tight():
    counts = np.random.default_rng(0).negative_binomial(4, 4 / 13, 100_000).clip(0, 40)
    packer = Packer.suiting(counts, 1000, "ordered", fixed=True)
    assert len(list(packer.layouts(counts, np.arange(len(counts))))) <= 101
    assert packer.fixed.rows * packer.fixed.width < 1.07 * 1000 * counts.mean()


def scores(tagger, block, **packing):
    found = torch.empty(len(block), 3)
    for each in packed(block, tagger.network.pairs, **packing):
        found[each.jets] = tagger(each.batch)["jet"][: len(each.jets)]
    return found


# The others have tests of their own: they have other outputs, or are made of these.
CLASSIFIERS = [
    name
    for name, each in ARCHITECTURES.items()
    if not (each.one_class or each.of_events or each.combines or name == "stored")
]


@pytest.mark.parametrize("name", [*CLASSIFIERS, "networks:GeometricNet"])
@torch.no_grad()
def test_scores_do_not_depend_on_packing_batch_size_or_node_order(name):
    torch.manual_seed(0)
    architecture = ARCHITECTURES.get(name, replace(ARCHITECTURES["gn1"], path=name))
    tagger = (
        Blueprint(architecture.path, dict(architecture.options), list(architecture.inputs), ["b", "c", "light"])
        .build()
        .eval()
    )
    node_features = sum(node_kind(column) is not None for column in architecture.inputs)
    block = random_jets(COUNTS, node_features + len(architecture.geometry), len(architecture.inputs) - node_features)
    for parameter in tagger.parameters():  # logits start near zero, and would hide a dependence
        parameter.mul_(30 if parameter.ndim == 2 and parameter.std() < 0.015 else 1)
    tagger.network.fill([packed(block, "none")[0].batch])
    alone = scores(tagger, block, batch_size=1)
    assert alone.std(dim=0).min() > 1e-3

    rng = np.random.default_rng(1)
    within = np.concatenate(
        [first + rng.permutation(count) for first, count in zip(block.offsets, COUNTS, strict=False)]
    )
    for other in (
        scores(tagger, block, width=64),
        scores(tagger, block, batch_size=5, order=rng.permutation(len(block))),
        scores(tagger, block, batch_size=8, fixed=Shape(9, 2, 32, 1500)),
        scores(tagger, replace(block, nodes=block.nodes[within])),
    ):
        torch.testing.assert_close(other, alone, atol=2e-5 * max(1, alone.abs().max().item()), rtol=1e-4)
