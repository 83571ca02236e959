"""What the networks that are trained on background alone share: a score, frozen phases, and a watch for collapse."""

from collections.abc import Iterable, Sequence
from itertools import islice

import torch
from torch import Tensor, nn

from jetloom.errors import JetloomError
from jetloom.nn.batch import Batch
from jetloom.nn.encoders import FlatEncoder, GraphEncoder
from jetloom.nn.network import Network, Outputs, Prediction

# Inputs, pooled vectors and centres are of order 0.1 to 1, so a smaller spread than this is a constant's rounding.
LEAST_SPREAD = 1e-3
_BATCHES = 8  # of the training sample, for statistics


def some(examples: Iterable[Batch]) -> list[Batch]:
    return list(islice(examples, _BATCHES))


class AnomalyDetector(Network):
    """Its `score` is high for unusual jets, and is the loss of the `task`.

    An autoencoder also gives the parts of its input named in `shown`, as `original` and `reconstructed`.
    """

    task = "reconstruction"
    shown: tuple[str, ...] = ()

    def predictions(self) -> dict[str, Prediction]:
        both = {name: Prediction(name, parts=self.shown) for name in ("original", "reconstructed") if self.shown}
        return {"score": Prediction("score")} | both

    def task_weights(self) -> dict[str, float]:
        return {self.task: 1.0}

    def losses(self, outputs: Outputs, batch: Batch) -> Outputs:
        return {self.task: outputs["score"]}

    def watched(self, batch: Batch) -> Outputs:
        """By name, the vectors [N, F] of the real jets or nodes that must not become constant."""
        raise NotImplementedError

    def check(self, examples: Iterable[Batch]) -> None:
        found = [self.watched(batch) for batch in some(examples)]
        for name in found[0]:
            spread = float(torch.cat([each[name] for each in found]).var(dim=0, correction=0).mean().sqrt())
            if spread < LEAST_SPREAD:
                raise JetloomError(
                    f"The network has collapsed: its {name} is the same for all jets (a spread of {spread:.1g}), so "
                    "its score means nothing. Check that the inputs vary; lower `learning_rate` or `weight_decay`, "
                    "or train for fewer `epochs`."
                )


class OnVector(AnomalyDetector):
    """A `head` on the vector that the `encoder` makes of a jet.

    Each of `phases` trains `all`, or only the `encoder` or the `head` while the other is frozen.
    """

    def __init__(self, encoder: FlatEncoder | GraphEncoder, head: nn.Sequential, phases: Sequence[str]) -> None:
        super().__init__()
        if isinstance(phases, str) or not phases or not set(phases) <= {"all", "encoder", "head"}:
            raise ValueError("phases is a list of all, encoder and head, such as [head, encoder]")
        self.encoder, self.head = encoder, head
        self.phases = {f"{number}_{part}": 1.0 for number, part in enumerate(phases, 1)}

    def begin(self, phase: str, examples: Iterable[Batch], n_jets: int) -> None:
        number, part = phase.split("_")
        if number == "1":
            self.calibrate(some(examples))
        self.encoder.requires_grad_(part != "head")
        self.head.requires_grad_(part != "encoder")

    def calibrate(self, batches: list[Batch]) -> None:
        """Before any training."""
        if isinstance(self.encoder, GraphEncoder):
            self.encoder.standardise.fit(torch.cat([self.encoder.pooled(batch)[batch.jet_mask] for batch in batches]))

    def latent(self, vector: Tensor) -> Tensor:
        raise NotImplementedError

    def watched(self, batch: Batch) -> Outputs:
        vector = self.encoder(batch)[batch.jet_mask]
        pooled = {"pooled vector": vector[:, batch.jets.shape[1] :]} if isinstance(self.encoder, GraphEncoder) else {}
        return pooled | {"latent vector": self.latent(vector)}
