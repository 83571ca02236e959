"""A tagger whose scores the files already hold, as a reference."""

from torch.nn import functional

from jetloom.nn import Batch, Network, Outputs


class StoredScore(Network):
    """The inputs are each class's probability, in the classes' order, or one score that is high for the first class."""

    normalised_inputs = False

    def __init__(self, node_features: int, jet_features: int, classes: int) -> None:
        super().__init__()
        if node_features or jet_features not in (1, classes):
            raise ValueError("its inputs are one score of the jet, or one probability for each class")
        self.classes = classes

    def forward(self, batch: Batch) -> Outputs:
        if batch.jets.shape[1] == 1:  # squeezed, in order, so that no range of scores saturates the softmax
            return {"jet": functional.pad(batch.jets.asinh(), (0, self.classes - 1))}
        return {"jet": batch.jets.clamp(min=1e-30).log()}
