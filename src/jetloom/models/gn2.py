"""GN2: a transformer on a jet's tracks, with GN1's auxiliary tasks, at the sizes of Salt's configuration."""

from torch import Tensor, nn

from jetloom.nn import Batch
from jetloom.nn.attention import TransformerLayer
from jetloom.nn.heads import MultiTask
from jetloom.nn.layers import mlp, with_jet_features


class GN2(MultiTask):
    """L = L_jet + 1.5 L_vertex + 0.5 L_origin."""

    def __init__(
        self,
        node_features: int,
        jet_features: int,
        classes: int,
        width: int = 256,
        layers: int = 4,
        heads: int = 8,
        output_width: int = 128,
        origin_weight: float = 0.5,
        vertex_weight: float = 1.5,
    ) -> None:
        super().__init__(output_width, (128, 64, 32, classes), (128, 64, 32), origin_weight, vertex_weight)
        if width % heads:
            raise ValueError(f"width ({width}) must be a multiple of heads ({heads})")
        self.initialiser = mlp(node_features + jet_features, (width, width))
        self.layers = nn.ModuleList(TransformerLayer(width, heads) for _ in range(layers))
        self.projection = nn.Sequential(nn.Linear(width, output_width), nn.LayerNorm(output_width))

    def encode(self, batch: Batch) -> Tensor:
        tracks = self.initialiser(with_jet_features(batch))
        for layer in self.layers:
            tracks = layer(tracks, batch)
        projected: Tensor = self.projection(tracks)
        return projected
