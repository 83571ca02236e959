"""ParticleNet: dynamic graph convolutions on a jet's constituents (H. Qu and L. Gouskos, arXiv:1902.08570)."""

from collections.abc import Sequence

from torch import nn

from jetloom.nn import Batch, Network, Outputs
from jetloom.nn.edge_conv import EdgeConv
from jetloom.nn.layers import with_jet_features
from jetloom.nn.segments import segment_mean


class ParticleNet(Network):
    """The first block's neighbours are nearest in the geometry, (d eta, d phi); later ones, in the features before."""

    def __init__(
        self,
        node_features: int,
        jet_features: int,
        classes: int,
        k: int = 16,
        blocks: Sequence[Sequence[int]] = ((64, 64, 64), (128, 128, 128), (256, 256, 256)),
        dense: int = 256,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        inputs = [node_features + jet_features, *(widths[-1] for widths in blocks)]
        self.blocks = nn.ModuleList(EdgeConv(size, widths, k) for size, widths in zip(inputs, blocks, strict=False))
        self.head = nn.Sequential(
            nn.Linear(inputs[-1], dense), nn.ReLU(), nn.Dropout(dropout), nn.Linear(dense, classes)
        )

    def forward(self, batch: Batch) -> Outputs:
        points, nodes = batch.geometry, with_jet_features(batch)
        for block in self.blocks:
            points = nodes = block(points, nodes, batch)
        return {"jet": self.head(segment_mean(nodes, batch.jet_of_node, batch.n_jets))}
