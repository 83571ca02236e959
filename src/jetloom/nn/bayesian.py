"""A Bayesian last layer for any classifier: independent Gaussian weights, fitted under a unit normal prior."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from jetloom.nn.batch import Batch
from jetloom.nn.network import Network, Outputs, Prediction, Wrapper
from jetloom.nn.segments import full_precision

DRAWS = 100
# Adam moves a parameter by about the learning rate a step, so in a short training ln(sigma) itself would stay near
# where it started, and the uncertainty would be the initial one.
_PACE = 10.0
_INITIAL_SIGMA = 0.1


class BayesianLinear(nn.Module):
    """The last column of `mean` and `sigma` [outputs, inputs + 1] is the bias's."""

    noise: Tensor

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.mean = nn.Parameter(0.01 * torch.randn(outputs, inputs + 1))
        self.spread = nn.Parameter(torch.zeros(outputs, inputs + 1))
        # Stored, so that a jet meets the same draws in any batch, on any device and after export.
        self.register_buffer("noise", torch.randn(DRAWS, outputs, inputs + 1))

    @property
    def log_sigma(self) -> Tensor:
        return _PACE * self.spread + math.log(_INITIAL_SIGMA)

    def forward(self, values: Tensor) -> Tensor:
        """[N, outputs], each row under a fresh draw of its own. Being Gaussian, the outputs are drawn directly."""
        values = nn.functional.pad(values, (0, 1), value=1.0)
        mean, variance = values @ self.mean.T, values.square() @ (2 * self.log_sigma).exp().T
        return mean + variance.sqrt() * torch.randn_like(mean)

    def drawn(self, values: Tensor) -> Tensor:
        """[N, DRAWS, outputs], under the stored draws."""
        weights = self.mean + self.log_sigma.exp() * self.noise
        outputs = nn.functional.pad(values, (0, 1), value=1.0) @ weights.flatten(0, 1).T
        return outputs.view(-1, *weights.shape[:2])

    def divergence(self) -> Tensor:
        """KL(posterior || prior), in nats."""
        return (((2 * self.log_sigma).exp() + self.mean.square() - 1) / 2 - self.log_sigma).sum()


def _entropy(log_p: Tensor) -> Tensor:
    return -(log_p.exp() * log_p).sum(dim=-1) / math.log(2)


def summarise(logits: Tensor) -> Outputs:
    """From each jet's draws [J, draws, classes]. A class's two variances add up to p (1 - p) of the mean p."""
    log_p = logits.log_softmax(dim=2)
    log_mean, p = log_p.logsumexp(dim=1) - math.log(logits.shape[1]), log_p.exp()
    return {
        "jet": log_mean,
        "epistemic": (p - p.mean(dim=1, keepdim=True)).square().mean(dim=1),
        "aleatoric": (p * (1 - p)).mean(dim=1),
        "entropy": _entropy(log_mean),
        "draw_entropy": _entropy(log_p).mean(dim=1),
    }


class Bayesian(Wrapper):
    """Ends a `headless` network of `width` outputs, which runs once however many the draws.

    The loss gains KL / (training jets), which makes it the negative evidence lower bound of one jet.
    """

    def __init__(self, network: Network, width: int, classes: int) -> None:
        super().__init__(network)
        self.last, self._training_jets = BayesianLinear(width, classes), 1

    def forward(self, batch: Batch) -> Outputs:
        outputs = super().forward(batch)
        with torch.autocast(batch.jets.device.type, enabled=False):  # the draws differ by less than bf16 resolves
            hidden = full_precision(outputs["jet"])
            return outputs | ({"jet": self.last(hidden)} if self.training else summarise(self.last.drawn(hidden)))

    def predictions(self) -> dict[str, Prediction]:
        names = ("epistemic", "aleatoric", "entropy", "draw_entropy")
        return super().predictions() | {name: Prediction(name) for name in names}

    def begin(self, phase: str, examples: Iterable[Batch], n_jets: int) -> None:
        super().begin(phase, examples, n_jets)
        self._training_jets = n_jets

    def task_weights(self) -> dict[str, float]:
        return super().task_weights() | {"kl": 1.0}

    def losses(self, outputs: Outputs, batch: Batch) -> Outputs:
        divergence = self.last.divergence() / self._training_jets
        return super().losses(outputs, batch) | {"kl": divergence.expand(batch.n_jets)}
