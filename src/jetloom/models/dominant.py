"""DOMINANT (K. Ding et al., SDM 2019), at PyGOD's sizes."""

from itertools import pairwise

from torch import Tensor, nn

from jetloom.nn import Batch
from jetloom.nn.distance_graph import GCN, degree_normalised
from jetloom.nn.graph_autoencoder import GraphAutoencoder


class DOMINANT(GraphAutoencoder):
    """GCNs as the encoder and as the features' decoder, with half of the `layers` each."""

    def __init__(
        self,
        node_features: int,
        jet_features: int,
        classes: int,
        *,
        width: int = 64,
        layers: int = 4,
        radius: float = 0.3,
        feature_weight: float = 0.5,
    ) -> None:
        super().__init__(node_features, jet_features, radius, feature_weight)
        if layers < 2:
            raise ValueError("it needs at least 2 layers, one to encode and one to decode")
        stack = [GCN(*sizes) for sizes in pairwise([self.features, *[width] * (layers - 1), self.features])]
        self.encoder, self.decoder = nn.ModuleList(stack[: layers // 2]), nn.ModuleList(stack[layers // 2 :])

    def rebuild(self, nodes: Tensor, adjacency: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        adjacency = degree_normalised(adjacency)
        embedding = convolved(self.encoder, nodes, adjacency, batch)
        return embedding, convolved(self.decoder, embedding, adjacency, batch)


def convolved(layers: nn.ModuleList, nodes: Tensor, adjacency: Tensor, batch: Batch) -> Tensor:
    """With a ReLU between the layers."""
    for number, layer in enumerate(layers):
        nodes = layer(nodes.relu() if number else nodes, batch, adjacency)
    return nodes
