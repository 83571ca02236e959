"""The CNN and the RNN against torch's own layers, and the LGN against its equations and the Lorentz group."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import vector
from networks import assert_same_with_gradients, each_jet, packed, random_jets
from torch import nn
from torch.nn import functional

from jetloom.models.cnn import CNN
from jetloom.models.lgn import LGN
from jetloom.models.rnn import RNN
from jetloom.nn import lorentz
from jetloom.nn.tagger import Tagger
from jetloom.training.packing import Shape

COUNTS = [4, 1, 9, 30, 0, 2]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def run(network, block, node_features=0, dtype=torch.float32):
    network.normalised_inputs = False
    (each,) = packed(block, network.pairs, batch_size=8, fixed=Shape(9, 4, 32, 1200))
    batch = replace(each.batch, nodes=each.batch.nodes.to(dtype), jets=each.batch.jets.to(dtype))
    return Tagger(network, node_features, block.jets.shape[1]).to(dtype)(batch)["jet"][: len(block)]


def awake(network):
    """With logits that do not start near zero, so that a comparison means something."""
    nn.init.normal_(network.head[-1].weight)
    return network


def histograms(block, pixels, half_width):
    edges = [np.linspace(-half_width, half_width, pixels + 1)] * 2
    found = [np.histogram2d(*nodes.T[-3:-1], edges, weights=nodes[:, -1])[0] for nodes, _ in each_jet(block)]
    return torch.tensor(np.array(found)[:, None], dtype=torch.float32)


def deposits(node_features=0):
    block = random_jets(COUNTS, node_features + 3, 0)
    block.nodes[:, -1] = np.exp(3 * block.nodes[:, -1])
    return block


@pytest.mark.filterwarnings("ignore:Using padding='same' with even kernel")
def test_the_top_cnn_is_torchs_layers_on_a_histogram():
    block, network = deposits(), awake(CNN(0, 0, 3, dropout=0))
    (layer,) = network.blocks
    x = functional.conv2d(histograms(block, 37, 1.5).log1p(), layer.convolution.weight, padding="same")
    x = functional.max_pool2d(functional.batch_norm(x, None, None, layer.norm.weight, layer.norm.bias, True), 2)
    assert x.shape[1:] == (8, 18, 18)
    dense, norm, *_, last = network.head
    x = functional.batch_norm(dense(x.relu().flatten(1)), None, None, norm.weight, norm.bias, True)
    assert_same_with_gradients(run(network, block), last(x.relu()), network.parameters())


def test_a_cnn_of_two_plain_convolutions_and_one_linear_layer():
    options = {"convolutions": [[3, 10], [3, 5]], "batch_norm": False, "pooling": 1, "dense": []}
    block, network = deposits(), awake(CNN(0, 0, 3, pixels=15, half_width=1, scaling="log_log", **options))
    mev = 1000 * histograms(block, 15, 1)
    x = torch.where(mev > 1, (1 + mev.log()).log(), 0)
    for layer in network.blocks:
        x = functional.conv2d(x, layer.convolution.weight, layer.convolution.bias, padding="same").relu()
    (last,) = network.head
    assert_same_with_gradients(run(network, block), last(x.flatten(1)), network.parameters())


def test_a_node_input_is_a_channel_of_weighted_means():
    block, network, seen = deposits(1), CNN(1, 0, 2, pixels=4, scaling="fraction"), []
    network.blocks[0].register_forward_pre_hook(lambda _, given: seen.append(given[0][: len(block)]))
    run(network, block, 1)
    sums = histograms(block, 4, 1.5)
    block.nodes[:, -1] *= block.nodes[:, 0]
    expected = torch.cat([sums / sums.sum(dim=(2, 3), keepdim=True), histograms(block, 4, 1.5) / sums], dim=1)
    torch.testing.assert_close(seen[0], expected.nan_to_num())


def test_the_rnn_is_torchs_lstm():
    block, network, lstm = random_jets([0] * 5, 0, 42), awake(RNN(0, 42, 3, 16, dropout=0)), nn.LSTM(1, 16)
    weight, bias = (each.unflatten(0, (4, 16))[[0, 1, 3, 2]].flatten(0, 1) for each in network.gates.parameters())
    weights = {"weight_ih_l0": weight[:, :1], "weight_hh_l0": weight[:, 1:], "bias_ih_l0": bias, "bias_hh_l0": 0 * bias}
    states, _ = torch.func.functional_call(lstm, weights, torch.from_numpy(block.jets).T[:, :, None])
    assert_same_with_gradients(run(network, block), network.head(states[-1]), network.parameters())


def boosted_jets():
    """One scalar, then pt, eta, phi and mass."""
    block = random_jets(COUNTS, 5, 0)
    nodes = block.nodes.astype("f8") * [1, 1, 0.2, 0.2, 0.3] + [0, 2.5, 1.5, 3, 0]
    nodes[:, 1], nodes[:, 4] = np.exp(nodes[:, 1]), np.abs(nodes[:, 4])
    return with_vectors(replace(block, nodes=nodes), vectors_of(nodes).to_xyzt())


def vectors_of(nodes):
    return vector.array(dict(zip(("pt", "eta", "phi", "mass"), nodes[:, 1:].astype("f8").T, strict=True)))


def with_vectors(block, new):
    return replace(block, nodes=np.column_stack([block.nodes[:, 0], new.pt, new.eta, new.phi, new.mass]).astype("f4"))


@torch.no_grad()
@pytest.mark.parametrize("dtype", [torch.float64, torch.float32])
def test_the_lgn_is_lorentz_invariant(dtype):
    block, network = boosted_jets(), awake(LGN(1, 0, 3))
    before, old = run(network, block, 1, dtype), vectors_of(block.nodes)
    moved = old.rotateX(0.7).boost_beta3(vector.obj(x=0.5, y=-0.4, z=-0.6))
    for new in (moved, moved.scale3D(-1)):  # and mirrored
        torch.testing.assert_close(run(network, with_vectors(block, new), 1, dtype), before, atol=2e-3, rtol=0)
    assert (run(network, with_vectors(block, old.scale(1.1)), 1, dtype) - before).abs().max() > 0.1
    assert 2000 < sum(each.numel() for each in network.parameters()) < 5000


def test_the_lgn_is_its_equations_pair_by_pair_in_the_laboratory():
    block, network, plain = boosted_jets(), awake(LGN(1, 0, 3, channels=2)).double(), []
    for nodes, _ in each_jet(block):
        size, own = len(nodes), vectors_of(nodes.numpy())
        p = torch.tensor(np.array([own.energy, own.px, own.py, own.pz]))[:, None]
        i, j = torch.cartesian_prod(torch.arange(size), torch.arange(size)).T
        mass2 = (p[0, 0, i] + p[0, 0, j]) ** 2 - (p[1:, 0, i] + p[1:, 0, j]).square().sum(dim=0)
        bells = 1 / (1 + ((mass2.log().clamp(-3, 9)[:, None] - network.centres) / (12 / 9)) ** 2)
        scalars, vectors = network.embed(nodes[:, :1].double()).T, network.lift * p / 30
        field, found = lorentz.Field(scalars, vectors, torch.zeros(4, *vectors.shape).double()), []
        for level in network.levels:
            sent = lorentz.Field(*(part[..., j] * level.filters(bells).T for part in field))
            messages = lorentz.stack([sent, lorentz.times_vector(sent, (p[..., i] - p[..., j]) / 30)])
            sums = lorentz.Field(*(part.unflatten(-1, (size, size)).sum(dim=-1) for part in messages))
            terms = lorentz.stack([field, lorentz.square(field), sums])
            field = level.mix(terms._replace(scalars=terms.scalars.asinh()))
            field = field._replace(scalars=field.scalars + level.on_scalars(terms.scalars.asinh().T).T)
            found += [field.scalars, lorentz.square(field).scalars]
        plain.append(network.head(torch.cat(found).asinh().sum(dim=1) / 10))
    assert_same_with_gradients(run(network, block, 1, torch.float64), torch.stack(plain), network.parameters(), 1e-5)


def test_mixing_keeps_symmetric_and_antisymmetric_tensors_apart_and_products_traceless():
    field = lorentz.times_vector(
        lorentz.Field(*map(torch.randn, [(2, 5), (4, 2, 5), (4, 4, 2, 5)])), torch.randn(4, 1, 5)
    )
    mix, tensors = lorentz.Mix([2, 6, 2], 3), field.tensors
    for sign, weights in ((1, mix.symmetric), (-1, mix.antisymmetric)):
        part = tensors + sign * tensors.transpose(0, 1)
        torch.testing.assert_close(mix(field._replace(tensors=part)).tensors, weights @ part)
    products = lorentz.square(mix(field)).tensors
    assert (products[0, 0] - products[1, 1] - products[2, 2] - products[3, 3]).abs().max() < 1e-4
