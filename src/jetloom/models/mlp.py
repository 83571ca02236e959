"""A plain network on a jet's own features."""

from collections.abc import Sequence

from jetloom.nn import Batch, Network, Outputs
from jetloom.nn.layers import head


class MLP(Network):
    def __init__(self, node_features: int, jet_features: int, classes: int, hidden: Sequence[int] = (64, 64)) -> None:
        super().__init__()
        if node_features:
            raise ValueError("it takes no track_* or part_* inputs; reduce them to features of the jet, as with sum()")
        self.layers = head(jet_features, [*hidden, classes])

    def forward(self, batch: Batch) -> Outputs:
        return {"jet": self.layers(batch.jets)}
