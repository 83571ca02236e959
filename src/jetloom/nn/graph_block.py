"""The graph-network block of P. Battaglia et al. (arXiv:1806.01261), on each jet's complete graph."""

from collections.abc import Mapping, Sequence
from typing import Literal

from torch import Tensor, nn

from jetloom.nn.batch import Batch
from jetloom.nn.layers import linear, mlp
from jetloom.nn.segments import gather, segment_sum

Part = Literal["edge", "node", "jet"]
Graph = dict[Part, Tensor]  # [P, F], [S, F] and [J, F]
# What an update sees, and the widths of its layers.
Update = tuple[Sequence[Part], Sequence[int]]
_SUM_SCALE = 1 / 16  # a fixed factor, which the next layer can undo: a sum over a hundred nodes starts near one


class GraphBlock(nn.Module):
    """Updates the edges, then the nodes, then the jet, each by an MLP of what it sees; a part without an update stays.

    An edge sees the nodes at both its ends, a node the sum of its incoming edges, and a jet the sums of all of its.
    A first layer is a sum of one term for each part seen, so that each term runs where it is cheapest.
    """

    def __init__(self, sizes: Mapping[Part, int], updates: Mapping[Part, Update]) -> None:
        super().__init__()
        self.sizes, self.first, self.rest = dict(sizes), nn.ModuleDict(), nn.ModuleDict()
        self._seen: dict[Part, list[Part]] = {}
        for part, (sees, widths) in updates.items():
            self._seen[part] = [other for other in sees if self.sizes[other]]
            if not self._seen[part]:
                raise ValueError(f"it needs inputs of the {' or the '.join(sees)}")
            for other in self._seen[part]:
                ends = 2 if (part, other) == ("edge", "node") else 1
                self.first[f"{part}_from_{other}"] = linear(self.sizes[other], ends * widths[0])
            self.rest[part] = nn.Sequential(nn.ReLU(), mlp(widths[0], widths[1:])) if widths[1:] else nn.Identity()
            self.sizes[part] = widths[-1]

    def forward(self, graph: Graph, batch: Batch) -> Graph:
        for part, seen in self._seen.items():
            terms = [self._term(part, other, graph[other], batch) for other in seen]
            graph = graph | {part: self.rest[part](sum(terms[1:], terms[0]))}
        return graph

    def _term(self, part: Part, other: Part, values: Tensor, batch: Batch) -> Tensor:
        layer = self.first[f"{part}_from_{other}"]
        if other == "edge" != part:
            real = batch.pair_mask & (batch.receiver != batch.sender)
            values = _SUM_SCALE * segment_sum(values * real[:, None], batch.receiver, batch.nodes.shape[0])
        if part == "jet" != other:
            values = _SUM_SCALE * segment_sum(values, batch.jet_of_node, batch.n_jets)
        term: Tensor = layer(values)
        if other == "jet" != part:
            term = gather(term, batch.jet_of_node)
        if (part, other) == ("edge", "node"):
            to, of = term.chunk(2, dim=1)
            return gather(to, batch.receiver) + gather(of, batch.sender)
        return gather(term, batch.receiver) if (part, other) == ("edge", "jet") else term
