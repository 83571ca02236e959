"""CONAD (Z. Xu et al., PAKDD 2022): DOMINANT, with a contrast against made-up anomalies, at PyGOD's settings."""

from typing import Any

import torch
from torch import Tensor

from jetloom.models.dominant import DOMINANT, convolved
from jetloom.nn import Batch, Outputs
from jetloom.nn.distance_graph import closeness, degree_normalised, squared_distances
from jetloom.nn.graph_autoencoder import norm
from jetloom.nn.layers import with_jet_features
from jetloom.nn.segments import gather, segment_mean

SCALE = 10.0
DENSE, ISOLATED, SWAPPED, SCALED = range(4)


class CONAD(DOMINANT):
    """A share `rate` of the nodes is made anomalous. Their embeddings should then move by the `margin`, and the
    others' stay. No signal is involved."""

    def __init__(
        self,
        node_features: int,
        jet_features: int,
        classes: int,
        rate: float = 0.2,
        margin: float = 0.5,
        contrast_weight: float = 0.5,
        **dominant: Any,
    ) -> None:
        super().__init__(node_features, jet_features, classes, **dominant)
        if not (0 < rate < 1 and 0 <= contrast_weight < 1):
            raise ValueError("rate and contrast_weight are between 0 and 1")
        self.rate, self.margin, self.contrast_weight = rate, margin, contrast_weight

    def task_weights(self) -> dict[str, float]:
        return {self.task: 1 - self.contrast_weight, "contrast": self.contrast_weight}

    def losses(self, outputs: Outputs, batch: Batch) -> Outputs:
        kind = (torch.rand(batch.nodes.shape[0], device=batch.nodes.device) * (4 / self.rate)).floor()
        nodes, adjacency = spoiled(with_jet_features(batch), closeness(batch, self.radius), kind, batch)
        moved = norm(
            (convolved(self.encoder, nodes, degree_normalised(adjacency), batch) - outputs["embedding"]).square()
        )
        contrast = torch.where(kind <= SCALED, (self.margin - moved).relu(), moved)
        of_jets = segment_mean(contrast[:, None], batch.jet_of_node, batch.n_jets)[:, 0]
        return super().losses(outputs, batch) | {"contrast": of_jets}


def spoiled(nodes: Tensor, adjacency: Tensor, kind: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """By each node's `kind` [S]: joined to all of its jet, joined to none, given the features of the jet's node that is
    least like it, or scaled by SCALE. Nodes of any other kind are left alone."""
    dense, isolated = ((kind == each).view(-1, batch.width) for each in (DENSE, ISOLATED))
    adjacency = torch.where((dense[:, :, None] | dense[:, None]) & batch.same_jet, 1.0, adjacency)
    loops = torch.eye(batch.width, device=nodes.device)
    adjacency = torch.where(isolated[:, :, None] | isolated[:, None], loops, adjacency)

    place = squared_distances(batch.nodes, batch).masked_fill_(~batch.same_jet, -1).argmax(dim=2)
    farthest = (place + batch.width * torch.arange(place.shape[0], device=nodes.device)[:, None]).flatten()
    nodes = torch.where((kind == SWAPPED)[:, None], gather(nodes, farthest), nodes)
    return torch.where((kind == SCALED)[:, None], SCALE * nodes, nodes), adjacency
