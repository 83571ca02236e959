"""A plain network on a jet's own features, and on those of its first nodes side by side."""

from collections.abc import Sequence

from jetloom.nn import Batch, Network, Outputs
from jetloom.nn.encoders import FlatEncoder
from jetloom.nn.layers import head


class MLP(Network):
    def __init__(
        self, node_features: int, jet_features: int, classes: int, hidden: Sequence[int] = (64, 64), nodes: int = 150
    ) -> None:
        super().__init__()
        self.encoder = FlatEncoder(node_features, jet_features, nodes)
        self.layers = head(self.encoder.features, [*hidden, classes])

    def forward(self, batch: Batch) -> Outputs:
        return {"jet": self.layers(self.encoder(batch))}
