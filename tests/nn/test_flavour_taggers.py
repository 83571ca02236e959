"""The packed networks against the same weights in torch's and torch_geometric's layers, one jet at a time."""

import torch
from networks import assert_same_with_gradients, each_jet, packed, random_jets
from torch.func import functional_call
from torch.nn import functional
from torch_geometric.nn import GATv2Conv

from jetloom.models.dips import DIPS
from jetloom.models.gn1 import GN1
from jetloom.models.gn2 import GN2
from jetloom.nn.tagger import Tagger
from jetloom.training.objectives import Objective
from jetloom.training.packing import Shape

BLOCK = random_jets([4, 1, 9, 30, 2])
ROOMY = Shape(8, 4, 32, 1200)


def run(network):
    network.normalised_inputs = False
    (each,) = packed(BLOCK, network.pairs, batch_size=7, fixed=ROOMY)
    return Tagger(network, 3, 2)(each.batch), each.batch


def joined(nodes, jet):
    return torch.cat([nodes, jet.expand(len(nodes), -1)], dim=1)


def check_three_tasks(network, encode):
    outputs, batch = run(network)
    ours, theirs = [], []
    for jet, (nodes, features) in enumerate(each_jet(BLOCK)):
        h = encode(network.initialiser(joined(nodes, features)))
        g = (network.pool.score(h).softmax(dim=0) * h).sum(dim=0)
        origin, vertex = network.track_heads.values()
        first = functional.linear(
            joined(h, g), torch.cat([origin.of_node.weight, origin.of_jet.weight], 1), origin.of_jet.bias
        )
        pairs = torch.stack([torch.cat([a, b, g]) for a in h for b in h])
        weight = torch.cat([vertex.of_node.weight, vertex.of_sender.weight, vertex.of_jet.weight], dim=1)
        theirs += [
            network.jet_head(g),
            origin.rest(first.relu()),
            vertex.rest(functional.linear(pairs, weight, vertex.of_jet.bias).relu()),
        ]
        own = batch.jet_of_node == jet
        ours += [outputs["jet"][jet], outputs["origin"][own], outputs["vertex"][own[batch.receiver] & batch.pair_mask]]
    assert_same_with_gradients(
        *(torch.cat([part.flatten() for part in parts]) for parts in (ours, theirs)), network.parameters()
    )


def test_gn1_is_torch_geometrics_gatv2():
    torch.manual_seed(0)
    network = GN1(3, 2, 3)
    for parameter in network.layers.parameters():
        parameter.detach().add_(0.05 * torch.randn_like(parameter))

    def encode(h):
        for layer in network.layers:
            weights = {"att": layer.attention[None], "bias": layer.bias}
            weights |= {f"lin_l.{name}": value for name, value in layer.to_sender.named_parameters()}
            weights |= {f"lin_r.{name}": value for name, value in layer.to_receiver.named_parameters()}
            edges = torch.nonzero(~torch.eye(len(h), dtype=torch.bool)).T
            h = functional_call(GATv2Conv(h.shape[1], 64, heads=2), weights, (h, edges)).relu()
        return h

    check_three_tasks(network, encode)


def test_gn2_is_torchs_multi_head_attention():
    torch.manual_seed(0)
    network = GN2(3, 2, 3, width=32, layers=2, heads=4)

    def encode(h):
        for layer in network.layers:
            norm, qkv = layer.to_qkv
            weights = {"in_proj_weight": qkv.weight, "in_proj_bias": qkv.bias}
            weights |= {f"out_proj.{name}": value for name, value in layer.from_attention.named_parameters()}
            h = h + functional_call(torch.nn.MultiheadAttention(32, 4), weights, (norm(h),) * 3)[0]
            hidden = layer.to_hidden(h)
            h = h + layer.from_hidden(hidden[:, :64].relu() * hidden[:, 64:])
        return network.projection(h)

    check_three_tasks(network, encode)


def test_dips_is_a_sum_over_tracks():
    network = DIPS(3, 2, 3)
    plain = torch.stack([network.f(network.phi(joined(*jet)).relu().sum(dim=0)) for jet in each_jet(BLOCK)])
    assert_same_with_gradients(run(network)[0]["jet"][:5], plain, network.parameters())


@torch.no_grad()
def test_the_loss_is_the_papers_and_leaves_out_spare_entries():
    network = GN1(3, 2, 3)
    outputs, batch = run(network)
    frequency = torch.from_numpy(BLOCK.origin).bincount()
    terms = {"jet": [], "origin": [], "vertex": []}  # each a weight and a loss
    for jet, weight in enumerate(BLOCK.weight.tolist()):
        terms["jet"].append((weight, -outputs["jet"][jet].log_softmax(0)[BLOCK.label[jet]]))
        for slot in (batch.jet_of_node == jet).nonzero()[:, 0]:
            code = batch.origin[slot]
            terms["origin"].append((weight / frequency[code], -outputs["origin"][slot].log_softmax(0)[code]))
    for logit, i, j, real in zip(outputs["vertex"], batch.receiver, batch.sender, batch.pair_mask, strict=True):
        if real and i != j:
            codes = {batch.origin[i].item(), batch.origin[j].item()}
            shared = batch.vertex[i] == batch.vertex[j] and codes.isdisjoint({0, 1})
            weight = batch.weight[batch.jet_of_node[i]] * (2 if codes <= {3, 4, 5} else 1)
            terms["vertex"].append((weight, -functional.logsigmoid(logit if shared else -logit)))
    jet, origin, vertex = (sum(w * loss for w, loss in own) / sum(w for w, _ in own) for own in terms.values())
    found = Objective(network.task_weights(), [batch])(outputs, batch) / len(BLOCK)
    torch.testing.assert_close(
        found, torch.stack([jet + 1.5 * vertex + 0.5 * origin, jet, origin, vertex]), rtol=1e-4, atol=0
    )
