"""DIPS: a deep set of tracks (ATL-PHYS-PUB-2020-014), at the sizes of Umami's configuration."""

from collections.abc import Sequence

from jetloom.nn import Batch, Network, Outputs
from jetloom.nn.layers import head, mlp, with_jet_features
from jetloom.nn.segments import segment_sum


class DIPS(Network):
    """F(sum over tracks of Phi(track))."""

    def __init__(
        self,
        node_features: int,
        jet_features: int,
        classes: int,
        phi: Sequence[int] = (100, 100, 128),
        f: Sequence[int] = (100, 100, 100, 30),
    ) -> None:
        super().__init__()
        self.phi = mlp(node_features + jet_features, phi)
        self.f = head(phi[-1], [*f, classes])

    def forward(self, batch: Batch) -> Outputs:
        tracks = self.phi(with_jet_features(batch)).relu()
        return {"jet": self.f(segment_sum(tracks, batch.jet_of_node, batch.n_jets))}
