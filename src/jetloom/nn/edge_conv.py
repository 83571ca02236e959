"""Convolutions on each node's nearest neighbours."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from jetloom.nn.batch import Batch
from jetloom.nn.norm import BatchNorm, Masked, normalised
from jetloom.nn.segments import full_precision, gather


def nearest_neighbours(points: Tensor, batch: Batch, k: int) -> tuple[Tensor, Tensor]:
    """The slots [S, k] of each node's nearest others in its jet, and which of them exist: a small jet has fewer."""
    rows = full_precision(points.detach()).view(-1, batch.width, points.shape[1])
    with torch.autocast(points.device.type, enabled=False):
        closeness = (
            2 * rows @ rows.mT - rows.square().sum(dim=2)[:, None]
        )  # minus the distance squared, plus a constant
    others = batch.same_jet & ~torch.eye(batch.width, dtype=torch.bool, device=points.device)
    best, place = closeness.masked_fill(~others, -torch.inf).flatten(0, 1).topk(min(k, batch.width), sorted=False)
    row_start = torch.arange(points.shape[0], device=points.device) // batch.width * batch.width
    return row_start[:, None] + place, (best > -torch.inf) & batch.node_mask[:, None]


class EdgeConv(nn.Module):
    """ReLU(shortcut(x_i) + the mean over neighbours j of MLP([x_i, x_j - x_i])), with BatchNorm throughout."""

    def __init__(self, inputs: int, widths: Sequence[int], k: int) -> None:
        super().__init__()
        self.k = k
        self.first = nn.Linear(2 * inputs, widths[0], bias=False)
        self.rest = Masked(BatchNorm(widths[0]), nn.ReLU(), *normalised(widths[0], list(widths[1:]), nn.ReLU))
        self.shortcut = Masked(*normalised(inputs, [widths[-1]], nn.Identity))

    def forward(self, points: Tensor, nodes: Tensor, batch: Batch) -> Tensor:
        neighbours, real = nearest_neighbours(points, batch, self.k)
        # W [x_i, x_j - x_i] = (A - B) x_i + B x_j, which runs once a node and not once an edge.
        a, b = self.first.weight.chunk(2, dim=1)
        own, other = (nodes @ torch.cat([a - b, b]).T).chunk(2, dim=1)
        edges = gather(other, neighbours.flatten()).view(*real.shape, -1) + own[:, None]
        edges = self.rest(edges.flatten(0, 1), real.flatten()).view(*real.shape, -1)
        mean = (edges * real[:, :, None]).sum(dim=1) / real.sum(dim=1, keepdim=True).clamp(min=1)
        updated: Tensor = (self.shortcut(nodes, batch.node_mask) + mean).relu()
        return updated
