"""The three tasks of GN1 and GN2: the jet's class, each track's origin, and which tracks share a vertex."""

from collections.abc import Sequence

from torch import Tensor, nn

from jetloom.nn.batch import Batch
from jetloom.nn.layers import AttentionPooling, head
from jetloom.nn.network import Network, Outputs, Prediction
from jetloom.nn.segments import gather
from jetloom.physics.origins import Origin

_OF_TRACKS = {
    "origin": Prediction("p", "node", "softmax", tuple(origin.name for origin in Origin)),
    "vertex": Prediction("found_vertex", "pair", "sigmoid"),
}


class NodeHead(nn.Module):
    """An MLP on [h_i, g]: a node and its pooled jet. The first layer's part for g runs once a jet."""

    def __init__(self, features: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.of_node, self.of_jet = nn.Linear(features, widths[0], bias=False), nn.Linear(features, widths[0])
        self.rest = head(widths[0], widths[1:])

    def first_layer(self, nodes: Tensor, pooled: Tensor, batch: Batch) -> Tensor:
        return gather(self.of_jet(pooled), batch.jet_of_node).add_(self.of_node(nodes))

    def forward(self, nodes: Tensor, pooled: Tensor, batch: Batch) -> Tensor:
        logits: Tensor = self.rest(self.first_layer(nodes, pooled, batch).relu_())
        return logits


class PairHead(NodeHead):
    """An MLP on [h_i, h_j, g] for each pair. Its first layer is a sum of parts, each of which runs once a node."""

    def __init__(self, features: int, widths: Sequence[int]) -> None:
        super().__init__(features, widths)
        self.of_sender = nn.Linear(features, widths[0], bias=False)

    def forward(self, nodes: Tensor, pooled: Tensor, batch: Batch) -> Tensor:
        joined = gather(self.first_layer(nodes, pooled, batch), batch.receiver)
        logits: Tensor = self.rest(joined.add_(gather(self.of_sender(nodes), batch.sender)).relu_())
        return logits[:, 0]


class MultiTask(Network):
    """A network whose `encode` gives `features` for each track. A task of weight zero has no head."""

    def __init__(
        self,
        features: int,
        jet_head: Sequence[int],
        track_head: Sequence[int],
        origin_weight: float,
        vertex_weight: float,
    ) -> None:
        super().__init__()
        self._weights = {"jet": 1.0, "origin": origin_weight, "vertex": vertex_weight}
        self.pool, self.jet_head = AttentionPooling(features), head(features, jet_head)
        self.track_heads = nn.ModuleDict()
        if origin_weight:
            self.track_heads["origin"] = NodeHead(features, [*track_head, len(Origin)])
        if vertex_weight:
            self.track_heads["vertex"] = PairHead(features, [*track_head, 1])
            self.pairs = "ordered"

    def encode(self, batch: Batch) -> Tensor:
        raise NotImplementedError

    def forward(self, batch: Batch) -> Outputs:
        tracks = self.encode(batch)
        pooled = self.pool(tracks, batch)
        return {"jet": self.jet_head(pooled)} | {
            task: layers(tracks, pooled, batch) for task, layers in self.track_heads.items()
        }

    def predictions(self) -> dict[str, Prediction]:
        return super().predictions() | {task: _OF_TRACKS[task] for task in self.track_heads}

    def task_weights(self) -> dict[str, float]:
        return {task: weight for task, weight in self._weights.items() if weight}
