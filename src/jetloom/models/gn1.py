"""GN1: graph attention on a jet's tracks, with two auxiliary tasks (ATL-PHYS-PUB-2022-027).

The sizes are those of S. Van Stroud's thesis. It gives no width for the graph layers, so that is Salt's. The origin
head has all 8 of ATLAS's codes, where the paper has no FromTau.
"""

from collections.abc import Sequence

from torch import Tensor, nn

from jetloom.nn import Batch
from jetloom.nn.attention import GATv2
from jetloom.nn.heads import MultiTask
from jetloom.nn.layers import mlp, with_jet_features


class GN1(MultiTask):
    """L = L_jet + 1.5 L_vertex + 0.5 L_origin."""

    def __init__(
        self,
        node_features: int,
        jet_features: int,
        classes: int,
        initialiser: Sequence[int] = (64, 64, 64, 64),
        layers: int = 3,
        heads: int = 2,
        head_width: int = 64,
        origin_weight: float = 0.5,
        vertex_weight: float = 1.5,
    ) -> None:
        width = heads * head_width
        super().__init__(width, (128, 64, 32, 16, classes), (128, 64, 32), origin_weight, vertex_weight)
        self.pairs = "ordered"
        self.initialiser = mlp(node_features + jet_features, initialiser)
        self.layers = nn.ModuleList(GATv2(width if i else initialiser[-1], head_width, heads) for i in range(layers))

    def encode(self, batch: Batch) -> Tensor:
        tracks: Tensor = self.initialiser(with_jet_features(batch))
        for layer in self.layers:
            tracks = layer(tracks, batch).relu()
        return tracks
