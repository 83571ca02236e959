"""AnomalyDAE (H. Fan et al., ICASSP 2020), made independent of the nodes' order and number."""

import torch
from torch import Tensor, nn

from jetloom.nn import Batch
from jetloom.nn.distance_graph import GAT, log_distances
from jetloom.nn.graph_autoencoder import GraphAutoencoder
from jetloom.nn.segments import gather, segment_mean


class AnomalyDAE(GraphAutoencoder):
    """Attention embeds the nodes, a second encoder embeds the features, and their inner products are the features.

    The original's second encoder has a row of weights for each node of its one graph. Here a node's row is its own
    hidden vector, since every jet is another graph.
    """

    def __init__(
        self,
        node_features: int,
        jet_features: int,
        classes: int,
        width: int = 64,
        radius: float = 0.3,
        feature_weight: float = 0.5,
        edge_weight: float = 4.0,
    ) -> None:
        super().__init__(node_features, jet_features, radius, feature_weight, edge_weight)
        self.hidden, self.attention = nn.Linear(self.features, width), GAT(width, width, 1)
        self.feature_bias = nn.Parameter(0.1 * torch.randn(self.features, width))
        self.embed_features = nn.Linear(width, width)

    def rebuild(self, nodes: Tensor, adjacency: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        hidden, jet = self.hidden(nodes).relu(), batch.jet_of_node
        embedding = self.attention(hidden, batch, log_distances(batch))
        by_feature = segment_mean((nodes[:, :, None] * hidden[:, None]).flatten(1), jet, batch.n_jets)
        features = self.embed_features((by_feature.view(-1, *self.feature_bias.shape) + self.feature_bias).relu())
        of_own_jet = gather(features.flatten(1), jet).view(-1, *self.feature_bias.shape)
        return embedding, (of_own_jet * embedding[:, None]).sum(dim=2)
