"""The plain mean of separately trained models' probabilities."""

import math

from jetloom.nn import Batch, Network, Outputs


class Mean(Network):
    """The inputs are each class's log-probability, model after model."""

    normalised_inputs = False

    def __init__(self, node_features: int, jet_features: int, classes: int) -> None:
        super().__init__()
        self.models, self.classes = jet_features // classes, classes

    def forward(self, batch: Batch) -> Outputs:
        return {"jet": batch.jets.reshape(-1, self.models, self.classes).logsumexp(dim=1) - math.log(self.models)}
