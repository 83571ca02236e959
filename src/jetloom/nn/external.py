"""Any torch or torch_geometric module as a network."""

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch as Graphs

from jetloom.errors import JetloomError
from jetloom.nn.batch import Batch
from jetloom.nn.network import Network, Outputs


class External(Network):
    """Calls `module(data)` with a torch_geometric Batch of complete graphs, and expects logits [graphs, classes].

    There are no spare entries in `data`. A jet without nodes gets one of zeros, so that pooling gives it a row.
    """

    pairs = "ordered"
    fixed_shapes = False

    def __init__(self, module: nn.Module, classes: int) -> None:
        super().__init__()
        self.module, self._classes = module, classes

    def forward(self, batch: Batch) -> Outputs:
        data = unpack(batch)
        logits = self.module(data)
        if not isinstance(logits, Tensor) or logits.shape != (data.num_graphs, self._classes):
            raise JetloomError(
                f"{type(self.module).__name__} returned {getattr(logits, 'shape', type(logits).__name__)} for "
                f"{data.num_graphs} jets and {self._classes} classes. Return one row of logits for each jet."
            )
        return {"jet": torch.cat([logits, logits.new_zeros(batch.n_jets - len(logits), self._classes)])}


def unpack(batch: Batch) -> Graphs:
    jets, real = batch.jets[batch.jet_mask], batch.node_mask.nonzero()[:, 0]
    slots = real[batch.jet_of_node[real].argsort(stable=True)]
    jet = batch.jet_of_node[slots]
    counts = jet.bincount(minlength=len(jets))
    node_of_slot = torch.zeros_like(batch.jet_of_node)
    node_of_slot[slots] = torch.arange(len(slots), device=slots.device) + (counts == 0).cumsum(0)[jet]
    counts = counts.clamp(min=1)
    x = batch.nodes.new_zeros(int(counts.sum()), batch.nodes.shape[1])
    x[node_of_slot[slots]] = batch.nodes[slots]
    edges = torch.stack([batch.sender, batch.receiver])[:, batch.pair_mask & (batch.sender != batch.receiver)]
    ptr = torch.cat([counts.new_zeros(1), counts.cumsum(0)])
    return Graphs(x=x, edge_index=node_of_slot[edges], u=jets, batch=torch.repeat_interleave(counts), ptr=ptr)
