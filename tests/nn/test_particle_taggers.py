"""ParticleNet, ParT and LorentzNet against plain versions with torch's and torch_geometric's layers, and no packing."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import vector
from networks import assert_same_with_gradients, each_jet, packed, random_jets
from torch import nn
from torch.func import functional_call
from torch.nn import functional
from torch_geometric.nn import EdgeConv

from jetloom.models.lorentznet import LorentzNet
from jetloom.models.part import ParticleTransformer
from jetloom.models.particlenet import ParticleNet
from jetloom.nn.dropout import dropout
from jetloom.nn.norm import BatchNorm
from jetloom.nn.tagger import Tagger
from jetloom.training.packing import Shape

ROOMY = Shape(8, 4, 32, 1200)


@pytest.fixture(autouse=True)
def in_double_precision():
    torch.manual_seed(0)
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def jets_with_vectors():
    """Three inputs, then pt, eta, phi (on both sides of pi) and mass."""
    block = random_jets([4, 1, 9, 30, 2], 7, 0)
    block.nodes[:, 3:] = block.nodes[:, 3:] * [1, 0.3, 0.3, 0.2] + [1, 0.5, 3, 0]
    block.nodes[:, 3], block.nodes[:, 6] = np.exp(block.nodes[:, 3]), np.abs(block.nodes[:, 6])
    block.nodes[:, 5] = (block.nodes[:, 5] + np.pi) % (2 * np.pi) - np.pi
    return block, [nodes.double() for nodes, _ in each_jet(block)]


def run(network, block, change=lambda nodes: nodes):
    network.normalised_inputs = False
    (each,) = packed(block, network.pairs, batch_size=7, fixed=ROOMY)
    batch = replace(each.batch, nodes=change(each.batch.nodes.double()), jets=each.batch.jets.double())
    return Tagger(network, 3, 0)(batch)["jet"][: len(block)]


class Plain(nn.Module):
    """Layers with torch's own BatchNorm, which sees real rows only."""

    def __init__(self, *layers):
        super().__init__()
        self.steps = layers

    def forward(self, x):
        for layer in self.steps:
            x = (
                functional.batch_norm(x, None, None, layer.weight, layer.bias, True)
                if isinstance(layer, BatchNorm)
                else layer(x)
            )
        return x


def vectors_of(nodes):
    return vector.array(dict(zip(("pt", "eta", "phi", "mass"), nodes[:, 3:].numpy().T, strict=True)))


def test_batch_norm_keeps_torchs_running_statistics():
    values, mask, ours, theirs = torch.randn(50, 4) + 3, torch.rand(50) < 0.6, BatchNorm(4), nn.BatchNorm1d(4)
    for training in (True, True, False):
        torch.testing.assert_close(ours.train(training)(values, mask)[mask], theirs.train(training)(values[mask]))


def test_particlenet_is_torch_geometrics_edge_conv():
    block, jets = jets_with_vectors()
    network, sizes = ParticleNet(3, 0, 3, k=5, blocks=[(8, 8), (12, 12)], dropout=0), [len(jet) for jet in jets]
    x, points = torch.cat(jets).split([3, 4], dim=1)
    for layer in network.blocks:
        edges, first = [], 0
        for own in points.split(sizes):
            nearest = torch.cdist(own, own).fill_diagonal_(torch.inf).argsort()[:, : min(5, len(own) - 1)]
            edges += [(first + j, first + i) for i, row in enumerate(nearest.tolist()) for j in row]
            first += len(own)
        convolved = EdgeConv(Plain(layer.first, *layer.rest), aggr="mean")(x, torch.tensor(edges).T)
        points = x = (Plain(*layer.shortcut)(x) + convolved).relu()
    plain = network.head(torch.stack([own.mean(dim=0) for own in x.split(sizes)]))
    assert_same_with_gradients(run(network, block), plain, network.parameters(), 1e-7)


def test_part_is_torchs_attention_with_a_pair_bias():
    block, jets = jets_with_vectors()
    network = ParticleTransformer(3, 0, 3, (16, 16), (8,), heads=2, layers=2, dropout=0)
    for parameter in network.parameters():
        parameter.detach().add_(0.1 * torch.randn_like(parameter))
    features = []
    for nodes in jets:
        a, b = (vectors_of(nodes)[index] for index in np.tril_indices(len(nodes)))
        distance, softer = a.deltaRapidityPhi(b), np.minimum(a.pt, b.pt)
        features.append(
            np.log(np.maximum([softer * distance, softer / (a.pt + b.pt), distance, (a + b).mass2], 1e-8)).T
        )
    biases = Plain(*network.embed_pairs)(torch.from_numpy(np.concatenate(features))).split([len(f) for f in features])

    def through(layer, x, query, keys, bias=None):
        weights = {"in_proj_weight": layer.qkv.weight, "in_proj_bias": layer.qkv.bias}
        weights |= {"out_proj.weight": layer.out.weight, "out_proj.bias": layer.out.bias}
        attended = functional_call(nn.MultiheadAttention(16, 2), weights, (query, keys, keys), {"attn_mask": bias})[0]
        x = x + layer.after_attention((attended.view(-1, 2, 8) * layer.head_scale).flatten(1))
        return x * layer.residual_scale + layer.feed_forward(x)

    plain = []
    for nodes, listed in zip(jets, biases, strict=True):
        (i, j), bias = np.tril_indices(len(nodes)), torch.zeros(2, len(nodes), len(nodes))
        bias[:, i, j] = bias[:, j, i] = listed.T
        x, token = network.embed(nodes[:, :3]), network.token
        for layer in network.blocks:
            x = through(layer, x, layer.norm(x), layer.norm(x), bias)
        for layer in network.class_blocks:
            token = through(layer, token, token, layer.norm(torch.cat([token, x])))
        plain.append(network.head(token))
    assert_same_with_gradients(run(network, block), torch.cat(plain), network.parameters(), 1e-7)


def lorentznet():
    network = LorentzNet(3, 0, 3, width=8, blocks=3, step=0.1, dropout=0)
    for layer in network.blocks[:-1]:
        nn.init.normal_(layer.phi_x[-1].weight)  # so that the vectors really move
    return network


def test_lorentznet_is_its_equations_on_a_plain_list_of_edges():
    block, jets = jets_with_vectors()
    network, sizes = lorentznet(), [len(jet) + 2 for jet in jets]
    p = [torch.tensor(np.array([v.energy, v.px, v.py, v.pz]).T) for v in map(vectors_of, jets)]
    x = torch.cat([part for own in p for part in (own, network.beams)])
    scalars = torch.cat([torch.block_diag(nodes[:, :3], torch.ones(2, 1)) for nodes in jets])
    jet = torch.repeat_interleave(torch.tensor(sizes))
    i, j = ((jet[:, None] == jet) & ~torch.eye(len(jet), dtype=torch.bool)).nonzero().T
    to_receiver, metric, h = functional.one_hot(i).T.double(), torch.tensor([1.0, -1, -1, -1]), network.embed(scalars)
    for layer in network.blocks:
        z = torch.stack([(x[i] - x[j]) ** 2 @ metric, (x[i] * x[j]) @ metric], dim=1)
        m = Plain(layer.first, *layer.phi_e)(torch.cat([h[i], h[j], z.sign() * torch.log(1 + z.abs())], dim=1))
        m = m * layer.phi_m(m)
        if layer is not network.blocks[-1]:
            x = x + 0.1 * to_receiver @ ((x[i] - x[j]) * layer.phi_x(m)) / to_receiver.sum(dim=1, keepdim=True)
        h = h + Plain(*layer.phi_h)(torch.cat([h, to_receiver @ m, scalars], dim=1))
    plain = network.head(torch.stack([own.mean(dim=0) for own in h.split(sizes)]))
    assert_same_with_gradients(run(network, block), plain, network.parameters(), 1e-7)


@torch.no_grad()
def test_lorentznet_is_invariant_when_the_beams_are_transformed_too():
    (block, _), network = jets_with_vectors(), lorentznet()

    def moved(vectors):
        return vectors.rotateX(0.7).boost_beta3(vector.obj(x=0.3, y=-0.4, z=0.5))

    def change(nodes):
        nodes[nodes[:, 3] == 0, 3] = 1  # empty slots
        new = moved(vectors_of(nodes))
        return torch.cat([nodes[:, :3], torch.tensor(np.array([new.pt, new.eta, new.phi, new.mass]).T)], dim=1)

    before, particles_only = run(network, block), run(network, block, change)
    beams = moved(vector.array(dict(zip(("E", "px", "py", "pz"), network.beams.numpy().T, strict=True))))
    network.beams.copy_(torch.tensor(np.array([beams.E, beams.px, beams.py, beams.pz]).T))
    torch.testing.assert_close(run(network, block, change), before, atol=1e-8, rtol=0)
    assert (particles_only - before).abs().max() > 1e-4


def test_dropout_is_unbiased_and_independent_between_places_and_calls():
    kept = torch.stack([dropout(torch.ones(256, 512), 0.1) for _ in range(8)])
    assert kept.mean().item() == pytest.approx(1, abs=0.002)
    assert kept.unique().tolist() == pytest.approx([0, 1 / 0.9])
    for shift in (1, 2, 3, 16, 512, 1024, 256 * 512):
        assert abs(np.corrcoef(kept.flatten()[shift:], kept.flatten()[:-shift])[0, 1]) < 0.01
