"""The dark-jet networks: symmetries, a plain loop over jets, learning, frozen phases and collapse."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from networks import packed, random_jets

from jetloom.deploy.predict import outputs_for
from jetloom.errors import JetloomError
from jetloom.models.conad import DENSE, ISOLATED, SCALED, SWAPPED, spoiled
from jetloom.models.registry import ARCHITECTURES
from jetloom.nn.distance_graph import closeness
from jetloom.ragged import Ragged
from jetloom.training.saved import Blueprint

GRAPHS = ["gat_autoencoder", "gat_svdd", "dominant", "anomaly_dae", "conad"]
FLAT = ["autoencoder", "deep_svdd"]
COUNTS = [5, 1, 0, 17, 9, 40, 2, 12]
CPU = torch.device("cpu")


def built(name, **options):
    """On 3 node features and 2 of the jet, with the 1 (a rank) or 2 geometry columns that `jets_for` gives."""
    torch.manual_seed(0)
    small = {"hidden": [24], "nodes": 12} if name in FLAT else {"width": 8} if "gat" not in name else {"pool": 12}
    inputs = ["part_a", "part_b", "part_c", "pt", "eta"]
    return Blueprint(ARCHITECTURES[name].path, small | options, inputs, ["a", "b"]).build().eval()


def jets_for(name, counts=COUNTS, seed=0):
    block = random_jets(counts, 4 if name in FLAT else 5, seed=seed)
    if name in FLAT:
        block.nodes[:, 3] = Ragged(block.offsets, {}).place
    return block


def batch_of(tagger, block):
    return tagger.prepared(packed(block, "none", width=64)[0].batch)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in ["gat", *GRAPHS, *FLAT]),
        ("gat", {"convolution": "gcn"}),
        ("gat", {"adjacency": "mask", "residual": False, "embedding": []}),
    ],
)
def test_outputs_depend_on_neither_the_batch_nor_the_order_of_nodes(name, options):
    tagger, block = built(name, **options), jets_for(name)
    together = outputs_for(tagger, block, CPU)
    assert len(np.unique(together.get("score", together.get("jet")), axis=0)) == len(block)
    for jet, (first, end) in enumerate(zip(block.offsets, block.offsets[1:], strict=False)):
        alone = replace(
            jets_for(name, [end - first]), nodes=block.nodes[first:end][::-1].copy(), jets=block.jets[[jet]]
        )
        for output, values in outputs_for(tagger, alone, CPU).items():
            assert values[0] == pytest.approx(together[output][jet], rel=1e-4, abs=1e-5)


def test_distances_matter_unless_the_adjacency_is_a_mask():
    block = jets_for("gat")
    stretched = replace(block, nodes=block.nodes * np.float32([1, 1, 1, 0.1, 1]))
    for adjacency in ("distance", "mask"):
        tagger = built("gat", adjacency=adjacency)
        same = np.array_equal(*(outputs_for(tagger, each, CPU)["jet"] for each in (block, stretched)))
        assert same == (adjacency == "mask")


@pytest.mark.parametrize("name", ["dominant", "anomaly_dae"])
def test_a_graphs_score_is_the_mean_of_its_nodes_errors(name):
    tagger = built(name, feature_weight=0.3, radius=1.0)
    network, batch = tagger.network, batch_of(tagger, jets_for(name))
    nodes = torch.cat([batch.nodes, batch.jets[batch.jet_of_node]], dim=1)
    embedding, rebuilt = network.rebuild(nodes, closeness(batch, 1.0), batch)
    for jet in batch.jet_of_node[batch.node_mask].unique():
        own = batch.jet_of_node == jet
        adjacency = (-torch.cdist(batch.geometry[own], batch.geometry[own]).square() / 2).exp()
        weights = torch.lerp(torch.tensor(1.0), torch.tensor(network.edge_weight), adjacency)
        of_edges = (((embedding[own] @ embedding[own].T).sigmoid() - adjacency) * weights.sqrt()).norm(dim=1)
        expected = (0.3 * (rebuilt[own] - nodes[own]).norm(dim=1) + 0.7 * of_edges).mean()
        torch.testing.assert_close(network(batch)["score"][jet], expected)


def test_conads_four_anomalies():
    batch = batch_of(built("conad"), jets_for("conad", [6]))
    kind, before = torch.full([64], 9.0), closeness(batch, 1.0)
    kind[:4] = torch.tensor([DENSE, ISOLATED, SWAPPED, SCALED])
    nodes, (adjacency,) = spoiled(batch.nodes, before, kind, batch)
    assert adjacency[0, :7].tolist() == [1, 0, 1, 1, 1, 1, 0]
    assert adjacency[1].nonzero().tolist() == [[1]]
    assert torch.equal(adjacency, adjacency.T)
    assert torch.equal(adjacency[2:, 2:], before[0, 2:, 2:])
    expected = batch.nodes[:6].clone()
    expected[2], expected[3] = expected[(expected - expected[2]).norm(dim=1).argmax()], 10 * expected[3]
    assert torch.equal(nodes[:6], expected)


def fitted(tagger, batch, phase, steps):
    network = tagger.network
    with torch.no_grad():
        network.begin(phase, [batch], 0)
    optimiser, _ = torch.optim.Adam(network.parameters(), 3e-3), network.train()
    for _ in range(steps):
        optimiser.zero_grad()
        sum(loss[batch.jet_mask].mean() for loss in network.losses(network(batch), batch).values()).backward()
        optimiser.step()
    return network.eval()


@pytest.mark.parametrize("name", [*GRAPHS, *FLAT])
def test_training_lowers_the_backgrounds_score_below_that_of_strange_jets(name):
    tagger, block = built(name), jets_for(name, [6] * 100)
    batch, strange = batch_of(tagger, block), jets_for(name, [12] * 30, seed=1)
    strange.nodes[:, :3] = 4 * strange.nodes[:, :3] + 3
    phase = next(iter(tagger.network.phases))
    before = fitted(tagger, batch, phase, 0)(batch)["score"][batch.jet_mask].mean()
    with torch.no_grad():
        tagger.network.check([batch])
    fitted(tagger, batch, phase, 25)
    usual = outputs_for(tagger, block, CPU)["score"]
    assert usual.mean() < 0.95 * before
    assert np.median(outputs_for(tagger, strange, CPU)["score"]) > np.quantile(usual, 0.9)


@pytest.mark.parametrize("name", ["deep_svdd", "gat_svdd"])
def test_svdd_has_no_bias_and_a_fixed_centre_away_from_zero(name):
    tagger = built(name)
    batch = batch_of(tagger, jets_for(name))
    network = fitted(tagger, batch, "1_all", 0)
    mean, centre = network.latent(network.encoder(batch))[batch.jet_mask].mean(dim=0), network.centre.clone()
    torch.testing.assert_close(centre, torch.where(mean.abs() < 0.1, 0.1 * mean.sign(), mean))
    assert torch.equal(fitted(tagger, batch, "2_all", 3).centre, centre)
    assert not [key for key, _ in network.named_parameters() if "bias" in key]


def test_a_frozen_part_stays_as_it_is():
    tagger = built("gat_autoencoder", phases=["encoder", "head"])
    batch = batch_of(tagger, jets_for("gat"))
    for phase, trained in zip(tagger.network.phases, ("encoder", "head"), strict=True):
        before = deepcopy(dict(tagger.network.named_parameters()))
        after = fitted(tagger, batch, phase, 2).named_parameters()
        assert {key.split(".")[0] for key, value in after if not torch.equal(value, before[key])} == {trained}


@pytest.mark.parametrize("name", [*GRAPHS, *FLAT])
def test_a_collapsed_network_stops_the_training(name):
    tagger = built(name)
    with torch.no_grad():
        for parameter in tagger.parameters():
            parameter.mul_(1e-4)
        with pytest.raises(JetloomError, match=r"collapsed.*learning_rate"):
            tagger.network.check([batch_of(tagger, jets_for(name))])
