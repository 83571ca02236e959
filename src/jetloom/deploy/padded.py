"""A tagger on padded tensors: the packing is done in torch, so that it becomes part of an exported graph."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from jetloom.deploy.model import Model
from jetloom.deploy.ports import output_name
from jetloom.deploy.scoring import activated, pair_probabilities
from jetloom.nn import Batch
from jetloom.nn.network import Pairs

_DOUBLINGS = 9  # of the length of the paths between nodes: groups of up to 513 are found whole


class Padded(nn.Module):
    """Each jet has a row to itself, with one spare slot, so that no tensor is empty even when no jet has a node."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.tagger, self.signature, self._places = model.tagger, model.signature, model.places

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        """The signature's inputs to its outputs."""
        given = {port.name: tensor for port, tensor in zip(self.signature.inputs, inputs, strict=True)}
        n_jets = inputs[0].shape[0]
        mask = given["mask"] if "mask" in given else torch.zeros(n_jets, 1, dtype=torch.bool)
        nodes = given["nodes"][:, :, self._places["nodes"]] if "nodes" in given else torch.zeros(n_jets, 1, 0)
        jets = given["jets"][:, self._places["jets"]] if "jets" in given else torch.zeros(n_jets, 0)
        # The nodes move to the front of their row, in order, and the padding to its spare slot.
        place = torch.where(mask, mask.long().cumsum(dim=1) - 1, mask.shape[1])
        batch = _packed(nodes, mask, place, jets, self.tagger.network.pairs)

        outputs, found = self.tagger(batch), {}
        for key, prediction in self.tagger.network.predictions().items():
            name, values = output_name(key), outputs[key]
            if prediction.per == "pair":
                found[f"{name}_pairs"] = _of_pairs(pair_probabilities(values, batch), mask, place)
                found[name] = _groups(found[f"{name}_pairs"], mask)
                continue
            values = activated(values if values.ndim == 2 else values[:, None], prediction)
            found[name] = values[:n_jets] if prediction.per == "jet" else _of_nodes(values, mask, place)
        return tuple(found[port.name] for port in self.signature.outputs)


def _packed(nodes: Tensor, mask: Tensor, place: Tensor, jets: Tensor, pairs: Pairs) -> Batch:
    n_jets, width, features = mask.shape[0], mask.shape[1] + 1, nodes.shape[2]
    real = torch.arange(width) < mask.long().sum(dim=1, keepdim=True)
    jet_of_node = torch.where(real, torch.arange(n_jets)[:, None], n_jets).flatten()
    slots = nodes.new_zeros(n_jets, width, features)
    if features:
        slots = slots.scatter(1, place[:, :, None].expand_as(nodes), torch.where(mask[:, :, None], nodes, 0.0))
    slots, jet_mask, unknown = slots.flatten(0, 1), torch.arange(n_jets + 1) < n_jets, torch.full_like(jet_of_node, -1)
    spare = pad(jets, (0, 0, 0, 1)) if jets.shape[1] else jets.new_zeros(n_jets + 1, 0)
    labels = torch.full((n_jets + 1,), -1), jet_mask.float(), unknown, unknown
    return Batch(width, slots, slots[:, :0], spare, jet_of_node, jet_mask, *_pairs(real, pairs), *labels)


def _pairs(real: Tensor, pairs: Pairs) -> tuple[Tensor, Tensor, Tensor]:
    """The receivers, senders and mask of the pairs among the `real` slots [rows, width], and of two spare pairs."""
    if pairs == "none":
        return torch.zeros(0, dtype=torch.long), torch.zeros(0, dtype=torch.long), torch.zeros(0, dtype=torch.bool)
    width, listed = real.shape[1], real[:, :, None] & real[:, None, :]
    if pairs == "unordered":
        listed = listed & (torch.arange(width)[:, None] >= torch.arange(width))
    index = torch.cat([listed.flatten(), torch.ones(2, dtype=torch.bool)]).nonzero()[:, 0]
    torch._check(index.shape[0] >= 2)  # or the tracer could not tell whether the list broadcasts
    pair_mask = index < listed.numel()
    index = torch.where(pair_mask, index, 0)
    receiver = index // width
    return receiver, receiver // width * width + index - receiver * width, pair_mask


def _of_nodes(values: Tensor, mask: Tensor, place: Tensor) -> Tensor:
    """[S, K] to [jets, nodes, K]."""
    rows = values.view(mask.shape[0], mask.shape[1] + 1, values.shape[1])
    return torch.where(mask[:, :, None], rows.gather(1, place[:, :, None].expand(-1, -1, values.shape[1])), 0.0)


def _of_pairs(matrix: Tensor, mask: Tensor, place: Tensor) -> Tensor:
    """[rows, width, width] to [jets, nodes, nodes]."""
    matrix = matrix.gather(1, place[:, :, None].expand(-1, -1, matrix.shape[2]))
    matrix = matrix.gather(2, place[:, None, :].expand(-1, mask.shape[1], -1))
    return torch.where(mask[:, :, None] & mask[:, None, :], matrix, 0.0)


def _groups(probabilities: Tensor, mask: Tensor) -> Tensor:
    """[jets, nodes, 1]: of the nodes that each is joined to by any path, the first's place among the unmasked ones."""
    index = torch.arange(mask.shape[1] + 1)
    joined = ((pad(probabilities, (0, 1, 0, 1)) >= 0.5) | (index[:, None] == index)).float()
    for _ in range(_DOUBLINGS):
        joined = (joined @ joined).clamp(max=1)
    before_first = (joined.cumsum(dim=2) == 0)[:, :-1, :-1] & mask[:, None, :] & mask[:, :, None]
    return pad(before_first.float(), (0, 1)).sum(dim=2, keepdim=True)
