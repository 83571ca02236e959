"""The packed batch."""

from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Batch:
    """Jets packed into rows of `width` slots. A jet's nodes are side by side in one row.

    Shapes are in S slots, J jets and P pairs. All three have spare entries, which the masks mark and which must never
    reach a real jet. The last jet is always spare, and the empty slots belong to it.
    """

    width: int
    nodes: Tensor  # [S, node features]
    geometry: Tensor  # [S, G]: the columns that the network takes as they are, such as four-vectors
    jets: Tensor  # [J, jet features]
    jet_of_node: Tensor  # [S]
    jet_mask: Tensor  # [J]
    receiver: Tensor  # [P] slots: the pairs that the network asks for, each node with itself included
    sender: Tensor  # [P]
    pair_mask: Tensor  # [P]
    label: Tensor  # [J]
    weight: Tensor  # [J], zero for spare jets
    origin: Tensor  # [S] a track's code in ATLAS's scheme, or another node's class; negative where it is not known
    vertex: Tensor  # [S]
    jet_geometry: Tensor | None = None  # [J, G]: the jet's columns among the geometry, which a Tagger splits off

    @property
    def n_jets(self) -> int:
        return self.jets.shape[0]

    @property
    def node_mask(self) -> Tensor:
        """[S]"""
        return self.jet_of_node < self.n_jets - 1

    @property
    def same_jet(self) -> Tensor:
        """[rows, width, width]"""
        jet = self.jet_of_node.view(-1, self.width)
        return jet[:, :, None] == jet[:, None, :]
