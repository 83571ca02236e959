"""Convolutions on a jet's complete graph, whose edges carry the distances between its nodes."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from jetloom.nn.attention import by_row, by_slot
from jetloom.nn.batch import Batch
from jetloom.nn.dropout import Dropout
from jetloom.nn.segments import segment_sum

SOFTENING = 0.01  # added in quadrature to a distance, so that a node's own has a logarithm


def squared_distances(points: Tensor, batch: Batch) -> Tensor:
    """[S, F] to [rows, receiver, sender]. From differences: |a|^2 + |b|^2 - 2 a.b would lose the small ones."""
    first, *rest = (
        column.reshape(-1, batch.width, 1) - column.reshape(-1, 1, batch.width) for column in points.unbind(dim=1)
    )
    total = first.square_()
    for difference in rest:
        total = total.addcmul_(difference, difference)
    return total


def log_distances(batch: Batch) -> Tensor:
    """[rows, receiver, sender], in the space of the geometry columns."""
    return squared_distances(batch.geometry, batch).add_(SOFTENING**2).log_().mul_(0.5)


def closeness(batch: Batch, radius: float) -> Tensor:
    """An adjacency [rows, receiver, sender]: a Gaussian of the distance, which is 1 for a node and itself."""
    exponent = squared_distances(batch.geometry, batch).mul_(-0.5 / radius**2)
    return exponent.clamp_(min=-30).exp_() * batch.same_jet  # denormal numbers would slow a CPU down


def degree_normalised(adjacency: Tensor) -> Tensor:
    """D^-1/2 A D^-1/2, for an adjacency with self-loops."""
    scale = adjacency.sum(dim=2).rsqrt()
    return (adjacency * scale[:, :, None]).mul_(scale[:, None])


class GCN(nn.Module):
    """Kipf and Welling's convolution, [S, inputs] to [S, outputs], on a `degree_normalised` adjacency."""

    def __init__(self, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias=bias)
        nn.init.xavier_uniform_(self.linear.weight)

    def forward(self, nodes: Tensor, batch: Batch, adjacency: Tensor) -> Tensor:
        updated: Tensor = self.linear(by_slot(adjacency[:, None] @ by_row(nodes, batch, 1)))
        return updated


class GAT(nn.Module):
    """Velickovic et al.'s attention, with self-loops and the heads side by side.

    score_ij = LeakyReLU(a . W h_i + b . W h_j + c e_ij), where e [rows, receiver, sender] describes the edges.
    Without `edges` the graph is a plain mask.
    """

    def __init__(
        self, inputs: int, features: int, heads: int, edges: bool = True, bias: bool = True, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.heads, self.dropout = heads, Dropout(dropout)
        self.linear = nn.Linear(inputs, heads * features, bias=False)
        nn.init.xavier_uniform_(self.linear.weight)
        self.attention = nn.Parameter(nn.init.xavier_uniform_(torch.empty(heads, features * 2)).view(heads, -1, 2))
        # On logarithms of distances, each head starts out with weights that fall as its own power of the distance.
        self.edge_factor = nn.Parameter(-2 * torch.arange(1, heads + 1) / (heads + 1)) if edges else None
        self.bias = nn.Parameter(torch.zeros(heads * features)) if bias else None

    def forward(self, nodes: Tensor, batch: Batch, edges: Tensor | None) -> Tensor:
        sent = by_row(self.linear(nodes), batch, self.heads)
        of_receiver, of_sender = (sent @ self.attention).unbind(dim=3)
        scores = of_receiver[:, :, :, None] + of_sender[:, :, None, :]
        if self.edge_factor is not None and edges is not None:
            scores = torch.addcmul(scores, edges[:, None], self.edge_factor[:, None, None])
        scores = functional.leaky_relu_(scores.add_(torch.where(batch.same_jet[:, None], 0.0, -torch.inf)), 0.2)
        updated = by_slot(self.dropout(scores.softmax(dim=3)) @ sent)
        return updated if self.bias is None else updated + self.bias


class GatedPooling(nn.Module):
    """The sum over a jet's nodes of sigmoid(W1 h) * (W2 h): [S, F] to [J, outputs]. Unlike a softmax, it can count."""

    def __init__(self, features: int, outputs: int, bias: bool = True) -> None:
        super().__init__()
        self.gate, self.value = nn.Linear(features, outputs, bias=bias), nn.Linear(features, outputs, bias=bias)

    def forward(self, nodes: Tensor, batch: Batch) -> Tensor:
        return segment_sum(self.gate(nodes).sigmoid() * self.value(nodes), batch.jet_of_node, batch.n_jets)
