"""Layers on distances, against PyTorch Geometric's on one jet at a time."""

from dataclasses import replace

import pytest
import torch
from networks import assert_same_with_gradients, packed, random_jets
from torch_geometric.nn import GATConv, GCNConv

from jetloom.nn.distance_graph import GAT, GCN, SOFTENING, GatedPooling, closeness, degree_normalised, log_distances
from jetloom.nn.encoders import FlatEncoder

COUNTS = [5, 1, 0, 17, 9, 30, 2]


@pytest.fixture
def batch():
    torch.manual_seed(0)
    (only,) = packed(random_jets(COUNTS, node_features=5), "none")
    nodes = only.batch.nodes
    return replace(only.batch, nodes=nodes[:, :3], geometry=nodes[:, 3:], jet_of_node=only.batch.jet_of_node.long())


def edges_of(batch):
    """The complete graphs of the real jets, with self-loops, and the length of each edge."""
    jet = batch.jet_of_node
    edges = ((jet[:, None] == jet) & batch.node_mask).nonzero().T
    return edges, (batch.geometry[edges[0]] - batch.geometry[edges[1]]).norm(dim=1)


@pytest.mark.parametrize("distances", [True, False])
def test_gat_is_geometrics(batch, distances):
    ours, theirs = GAT(3, 4, 2, distances), GATConv(3, 4, 2, add_self_loops=False, edge_dim=1 if distances else None)
    weights = {"lin.weight": ours.linear.weight, "bias": ours.bias}
    weights |= {"att_dst": ours.attention[None, :, :, 0], "att_src": ours.attention[None, :, :, 1]}
    edges, length = edges_of(batch)
    if distances:
        weights |= {
            "lin_edge.weight": torch.full((8, 1), 0.25),
            "att_edge": ours.edge_factor[None, :, None].expand(1, 2, 4),
        }
    attribute = length.hypot(torch.tensor(SOFTENING)).log() if distances else None
    expected = torch.func.functional_call(theirs, weights, (batch.nodes, edges, attribute))
    found = ours(batch.nodes, batch, log_distances(batch) if distances else None)
    assert_same_with_gradients(found[batch.node_mask], expected[batch.node_mask], ours.parameters())


def test_gcn_is_geometrics(batch):
    ours, (edges, length) = GCN(3, 4), edges_of(batch)
    weights = {"lin.weight": ours.linear.weight, "bias": ours.linear.bias}
    inputs = batch.nodes, edges, (-((length / 0.8) ** 2) / 2).exp()
    expected = torch.func.functional_call(GCNConv(3, 4, add_self_loops=False), weights, inputs)
    found = ours(batch.nodes, batch, degree_normalised(closeness(batch, 0.8)))
    assert_same_with_gradients(found[batch.node_mask], expected[batch.node_mask], ours.parameters())


def test_gated_pooling_is_a_sum_that_counts(batch):
    pool = GatedPooling(3, 6)
    found = pool(batch.nodes, batch)
    for jet in range(len(COUNTS)):
        nodes = batch.nodes[batch.jet_of_node == jet]
        torch.testing.assert_close(found[jet], (pool.gate(nodes).sigmoid() * pool.value(nodes)).sum(dim=0))


def test_the_flat_vector_is_the_jet_then_its_first_nodes_by_rank(batch):
    rank = torch.zeros(len(batch.nodes))
    for jet in range(len(COUNTS)):
        rank[batch.jet_of_node == jet] = torch.randperm(int((batch.jet_of_node == jet).sum())).float()
    found = FlatEncoder(3, 2, nodes=10)(replace(batch, geometry=rank[:, None]))
    for jet in range(len(COUNTS)):
        own = batch.jet_of_node == jet
        first = batch.nodes[own][rank[own].argsort()][:10].flatten()
        assert found[jet].tolist() == [*batch.jets[jet].tolist(), *first.tolist(), *[0] * (30 - len(first))]
    assert FlatEncoder(4, 4, nodes=150).features == 604
