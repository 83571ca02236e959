"""The supervised dark-jet tagger (I. Moreira, N. Castro and R. Pedro, ML4Jets 2024), with shortcuts added."""

from collections.abc import Sequence
from typing import Any

from jetloom.nn import Batch, Network, Outputs
from jetloom.nn.encoders import GraphEncoder
from jetloom.nn.layers import head


class GATTagger(Network):
    """Convolutions on the distances between nodes, gated pooling, and `dense` layers."""

    def __init__(
        self, node_features: int, jet_features: int, classes: int, dense: Sequence[int] = (35, 35, 35), **encoder: Any
    ) -> None:
        super().__init__()
        self.encoder = GraphEncoder(node_features, jet_features, True, **encoder)
        self.head = head(self.encoder.features, [*dense, classes])

    def forward(self, batch: Batch) -> Outputs:
        return {"jet": self.head(self.encoder(batch))}
