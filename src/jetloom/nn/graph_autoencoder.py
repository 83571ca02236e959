"""Autoencoders of a whole graph: of its nodes' features, and of its adjacency."""

import torch
from torch import Tensor

from jetloom.nn.anomaly import AnomalyDetector
from jetloom.nn.batch import Batch
from jetloom.nn.distance_graph import closeness
from jetloom.nn.layers import with_jet_features
from jetloom.nn.network import Outputs
from jetloom.nn.segments import full_precision, segment_mean


def norm(squares: Tensor) -> Tensor:
    """The root of the sum over the last axis, with a gradient at zero."""
    return (squares.sum(dim=-1) + 1e-12).sqrt()


class GraphAutoencoder(AnomalyDetector):
    """A node's score is w |x - x'| + (1 - w) |a - a'|, for its features x and its row a of the adjacency, and a jet's
    is the mean over its nodes. The adjacency is a Gaussian of the distance, and a' = sigmoid(Z Z^T).

    `w` is the `feature_weight`, and an edge's error counts `edge_weight` times that of a missing one.
    """

    def __init__(
        self, node_features: int, jet_features: int, radius: float, feature_weight: float, edge_weight: float = 1.0
    ) -> None:
        super().__init__()
        if not (0 <= feature_weight <= 1 and radius > 0 and edge_weight > 0):
            raise ValueError("feature_weight is between 0 and 1, and radius and edge_weight are positive")
        self.features, self.radius = node_features + jet_features, radius
        self.feature_weight, self.edge_weight = feature_weight, edge_weight
        self.shown = tuple(f"mean{i}" for i in range(node_features))

    def rebuild(self, nodes: Tensor, adjacency: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """The embeddings Z [S, width], and the features [S, F] that are decoded from them."""
        raise NotImplementedError

    def forward(self, batch: Batch) -> Outputs:
        nodes, adjacency = with_jet_features(batch), closeness(batch, self.radius)
        embedding, rebuilt = map(full_precision, self.rebuild(nodes, adjacency, batch))
        rows = embedding.view(-1, batch.width, embedding.shape[1])
        counted = batch.same_jet + (self.edge_weight - 1) * adjacency
        of_edges = norm((full_precision(rows @ rows.mT).sigmoid() - adjacency).square() * counted).flatten()
        errors = self.feature_weight * norm((rebuilt - nodes).square()) + (1 - self.feature_weight) * of_edges
        count = len(self.shown)
        of_nodes = torch.cat([errors[:, None], nodes[:, :count], rebuilt[:, :count]], dim=1)
        score, original, reconstructed = segment_mean(of_nodes, batch.jet_of_node, batch.n_jets).split(
            [1, count, count], 1
        )
        return {"score": score[:, 0], "original": original, "reconstructed": reconstructed, "embedding": embedding}

    def watched(self, batch: Batch) -> Outputs:
        return {"nodes' embedding": self(batch)["embedding"][batch.node_mask]}
