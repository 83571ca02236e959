"""What an architecture is."""

from typing import Literal

from torch import Tensor, nn

from jetloom.nn.batch import Batch

Outputs = dict[str, Tensor]
Pairs = Literal["none", "ordered", "unordered"]


class Network(nn.Module):
    """A network on packed batches, made as `Class(node_features, jet_features, classes, **options)`.

    It returns logits by task: `jet` [J, classes] and, if it has those tasks, `origin` [S, 8] and `vertex` [P].
    """

    pairs: Pairs = "none"  # "ordered" has (i, j) and (j, i); "unordered" has only receiver >= sender
    normalised_inputs = True
    fixed_shapes = True  # no shape inside depends on the data, so the step can be compiled and replayed

    def forward(self, batch: Batch) -> Outputs:
        raise NotImplementedError

    def task_weights(self) -> dict[str, float]:
        """Each task's factor in the loss."""
        return {"jet": 1.0}

    def fill(self, batch: Batch) -> None:
        """A network without parameters is shown each training batch once, in place of being trained."""
