"""The graph networks of V. Sangli's Xbb study, each a setting of one block, at the talk's sizes where it has any."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from torch import nn

from jetloom.nn import Batch, Network, Outputs
from jetloom.nn.graph_block import Graph, GraphBlock, Part, Update

_ALL: tuple[Part, ...] = ("edge", "node", "jet")


class _Blocks(Network):
    """Blocks one after another. Edges start with no features, and the jet ends as the logits."""

    def __init__(self, node_features: int, jet_features: int, blocks: Sequence[Mapping[Part, Update]]) -> None:
        super().__init__()
        self.pairs = "ordered" if any("edge" in updates for updates in blocks) else "none"
        sizes: dict[Part, int] = {"edge": 0, "node": node_features, "jet": jet_features}
        self.blocks = nn.ModuleList()
        for updates in blocks:
            self.blocks.append(block := GraphBlock(sizes, updates))
            sizes = block.sizes

    def forward(self, batch: Batch) -> Outputs:
        graph: Graph = {"node": batch.nodes, "jet": batch.jets}
        for block in self.blocks:
            graph = block(graph, batch)
        return {"jet": graph["jet"]}


class GraphIndependent(_Blocks):
    """Nothing mixes, so only the jet's own features reach the output."""

    def __init__(self, node_features: int, jet_features: int, classes: int, jet: Sequence[int] = (512, 512)) -> None:
        super().__init__(node_features, jet_features, [{"jet": (["jet"], [*jet, classes])}])


class DeepSets(_Blocks):
    """v' = MLP([v, u]) and u' = MLP(sum of v'): the jet's features reach the output only through the nodes."""

    def __init__(
        self,
        node_features: int,
        jet_features: int,
        classes: int,
        node: Sequence[int] = (256, 256, 7),
        jet: Sequence[int] = (256, 256),
    ) -> None:
        updates: dict[Part, Update] = {"node": (["node", "jet"], node), "jet": (["node"], [*jet, classes])}
        super().__init__(node_features, jet_features, [updates])


class Interaction(_Blocks):
    """Interaction layers, then a relation network. Any features of the jet join its last MLP."""

    def __init__(self, node_features: int, jet_features: int, classes: int, width: int = 64, layers: int = 2) -> None:
        two = [width, width]
        layer: dict[Part, Update] = {"edge": (["edge", "node"], two), "node": (["edge", "node"], two)}
        relation: dict[Part, Update] = {"edge": (["node"], two), "jet": (["edge", "jet"], [*two, classes])}
        super().__init__(node_features, jet_features, [*[layer] * layers, relation])


class GraphNetwork(_Blocks):
    """The full block, in which every part sees all three."""

    def __init__(
        self,
        node_features: int,
        jet_features: int,
        classes: int,
        edge: Sequence[int] = (2,),
        node: Sequence[int] = (3,),
        jet: Sequence[int] = (256, 256),
    ) -> None:
        updates: dict[Part, Update] = {"edge": (_ALL, edge), "node": (_ALL, node), "jet": (_ALL, [*jet, classes])}
        super().__init__(node_features, jet_features, [updates])


class GIDS(Network):
    """A graph-independent model is trained and frozen; then deep sets, with its logits as the jet's features."""

    def __init__(
        self,
        node_features: int,
        jet_features: int,
        classes: int,
        first: Sequence[int] = (256, 256),
        node: Sequence[int] = (256, 256, 7),
        jet: Sequence[int] = (256, 256),
    ) -> None:
        super().__init__()
        self.phases, self._first_alone = {"graph-independent": 1.0, "deep sets": 0.75}, False
        self.first = GraphIndependent(node_features, jet_features, classes, first)
        self.second = DeepSets(node_features, classes, classes, node, jet)

    def begin(self, phase: str, examples: Iterable[Batch], n_jets: int) -> None:
        self._first_alone = phase == "graph-independent"
        self.first.requires_grad_(self._first_alone)
        self.second.requires_grad_(not self._first_alone)

    def forward(self, batch: Batch) -> Outputs:
        outputs: Outputs = self.first(batch)
        return outputs if self._first_alone else dict(self.second(replace(batch, jets=outputs["jet"])))
