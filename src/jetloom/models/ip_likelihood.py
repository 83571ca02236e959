"""The impact-parameter likelihood, like ATLAS's IP3D: the baseline, with nothing to train."""

from collections.abc import Iterable
from math import asinh

import torch
from torch import Tensor

from jetloom.nn import Batch, Network, Outputs
from jetloom.nn.segments import segment_sum


class IPLikelihood(Network):
    """A class's logit is the sum over tracks of the log of its template, as if tracks were independent.

    A template is the histogram of the signed significances in the training jets of that class, with bins even in
    asinh(significance) from `low` to `high`. With the d0 significance as the only input, this is IP2D.
    """

    normalised_inputs = False
    edges: Tensor
    counts: Tensor

    def __init__(
        self, node_features: int, jet_features: int, classes: int, bins: int = 16, low: float = -20, high: float = 60
    ) -> None:
        super().__init__()
        if jet_features or node_features > 3:
            raise ValueError("it takes one to three inputs, all of them of tracks")
        self.register_buffer("edges", torch.linspace(asinh(low), asinh(high), bins + 1)[1:-1].sinh())
        self.register_buffer("counts", torch.zeros(bins**node_features, classes, dtype=torch.float64))

    def _cells(self, batch: Batch) -> Tensor:
        bins = (batch.nodes[:, :, None] > self.edges).sum(dim=2)
        return (bins * (len(self.edges) + 1) ** torch.arange(bins.shape[1], device=bins.device)).sum(dim=1)

    def fill(self, batches: Iterable[Batch]) -> None:
        for batch in batches:
            label, weight = batch.label[batch.jet_of_node].long(), batch.weight[batch.jet_of_node].double()
            self.counts.index_put_((self._cells(batch), label), weight, accumulate=True)

    def forward(self, batch: Batch) -> Outputs:
        templates = self.counts + 1  # so that no cell is impossible
        log_likelihood = (templates / templates.sum(dim=0)).log().to(batch.nodes.dtype)
        return {"jet": segment_sum(log_likelihood[self._cells(batch)], batch.jet_of_node, batch.n_jets)}
