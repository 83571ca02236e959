"""A recurrent network on a sequence of a jet's own features, such as its clustering history."""

from collections.abc import Sequence

import torch
from torch import nn

from jetloom.nn import Batch, Network, Outputs
from jetloom.nn.dense import dense_head


class RNN(Network):
    """An LSTM that reads the jet's inputs in order, one a step, and dense layers on its last state."""

    def __init__(
        self,
        node_features: int,
        jet_features: int,
        classes: int,
        width: int = 128,
        dense: Sequence[int] = (64, 64, 32),
        dropout: float = 0.25,
    ) -> None:
        super().__init__()
        if node_features:
            raise ValueError("it takes a sequence of the jet's own columns, and no inputs of nodes")
        self.gates = nn.Linear(1 + width, 4 * width)  # input, forget, output, candidate
        # Memories start out lasting anything up to the whole sequence, whose first entries say the most.
        lasting = torch.empty(width).uniform_(1, max(jet_features, 2)).log()
        self.gates.bias.detach()[: 2 * width] = torch.cat([-lasting, lasting])
        nn.init.uniform_(self.gates.weight[:, :1], -1, 1)
        self.head = dense_head(width, dense, classes, dropout)

    def forward(self, batch: Batch) -> Outputs:
        # Step by step, since torch's LSTM cannot be compiled.
        width = self.gates.out_features // 4
        state = memory = batch.jets.new_zeros(batch.n_jets, width)
        for value in batch.jets.split(1, dim=1):
            gates, candidate = self.gates(torch.cat([value, state], dim=1)).split([3 * width, width], dim=1)
            admit, keep, show = gates.sigmoid().chunk(3, dim=1)
            memory = keep * memory + admit * candidate.tanh()
            state = show * memory.tanh()
        return {"jet": self.head(state)}
