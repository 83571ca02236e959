"""Two ways to keep the first class's score independent of a variable in the other classes.

The variable is the last column of the jet's geometry, so the network inside does not see it.
"""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from jetloom.errors import JetloomError
from jetloom.nn.batch import Batch
from jetloom.nn.network import Network, Outputs, Wrapper
from jetloom.nn.segments import full_precision
from jetloom.ragged import Array

_MOST_KNOTS, _SURVIVORS_PER_KNOT, _MOST_JETS = 40, 15, 5_000_000


def _variable(batch: Batch) -> Tensor:
    assert batch.jet_geometry is not None
    return batch.jet_geometry[:, -1]


def distance_correlation(x: Tensor, y: Tensor, weights: Tensor) -> Tensor:
    """The squared distance correlation of x and y [N], for each column of `weights` [N, C]; zero for an empty one."""
    weights = weights / weights.sum(dim=0).clamp(min=1e-30)
    a, b = (x[:, None] - x).abs(), (y[:, None] - y).abs()
    of_a, of_b = a @ weights, b @ weights

    def covariance(both: Tensor, one: Tensor, other: Tensor) -> Tensor:
        """The mean product of two doubly centred matrices, from their plain product and their row means."""
        means = (weights * one).sum(dim=0) * (weights * other).sum(dim=0)
        return (weights * (both @ weights - 2 * one * other)).sum(dim=0) + means

    variances = covariance(a * a, of_a, of_a) * covariance(b * b, of_b, of_b)
    return covariance(a * b, of_a, of_b) / variances.clamp(min=1e-24).sqrt()


class DisCo(Wrapper):
    """Adds `strength` times each background's squared distance correlation within the batch, averaged by their weights
    (G. Kasieczka and D. Shih, arXiv:2001.05310).

    The first quarter of the training is without it. From random weights, a strong penalty settles on any score that
    ignores the variable, even one that is high for the backgrounds, and cannot turn it round.
    """

    def __init__(self, network: Network, classes: int, strength: float) -> None:
        super().__init__(network)
        self._classes, self._strength, self._background_share = classes, strength, 1.0
        *_, (last, length) = network.phases.items()
        self.phases, self._penalised = {**network.phases, last: length / 4, "disco": 3 * length / 4}, False

    def begin(self, phase: str, examples: Iterable[Batch], n_jets: int) -> None:
        self._penalised = phase == "disco"
        if not self._penalised:
            super().begin(phase, examples, n_jets)
            return
        batches = list(examples)
        weight, label = (torch.cat([getattr(batch, name) for batch in batches]) for name in ("weight", "label"))
        self._background_share = float(weight[label > 0].sum() / weight.sum())

    def task_weights(self) -> dict[str, float]:
        return super().task_weights() | ({"disco": self._strength} if self._penalised else {})

    def losses(self, outputs: Outputs, batch: Batch) -> Outputs:
        if not self._penalised:
            return super().losses(outputs, batch)
        score = full_precision(outputs["jet"]).softmax(dim=1)[:, 0]
        member = (batch.label[:, None] == torch.arange(1, self._classes, device=score.device)).to(score.dtype)
        of_class = distance_correlation(score, _variable(batch), member * batch.weight[:, None])
        return super().losses(outputs, batch) | {"disco": member @ of_class / self._background_share}


def log_odds(logits: Tensor) -> Tensor:
    return logits[:, 0] - logits[:, 1:].logsumexp(dim=1)


class QuantileShift(Wrapper):
    """Lowers the first logit by the backgrounds' quantile of the score at each value of the variable, so that the cut
    that kept `efficiency` of the signal keeps the same share of them everywhere. It is linear between its knots."""

    knots: Tensor
    shifts: Tensor

    def __init__(self, network: Network, classes: int, efficiency: float) -> None:
        super().__init__(network)
        self._efficiency = efficiency
        self.register_buffer("knots", torch.zeros(_MOST_KNOTS))
        self.register_buffer("shifts", torch.zeros(_MOST_KNOTS))

    def forward(self, batch: Batch) -> Outputs:
        outputs = super().forward(batch)
        widths = (self.knots[1:] - self.knots[:-1]).clamp(min=1e-12)
        along = ((_variable(batch)[:, None] - self.knots[:-1]) / widths).clamp(0, 1)
        shift = self.shifts[0] + (along * (self.shifts[1:] - self.shifts[:-1])).sum(dim=1)
        logits = full_precision(outputs["jet"])
        return outputs | {"jet": torch.cat([logits[:, :1] - shift[:, None], logits[:, 1:]], dim=1)}

    def fill(self, batches: Iterable[Batch]) -> None:
        super().fill(batches)
        self.shifts.zero_()
        score, variable, label, weight = self._scored(batches)
        cut = _quantile(score[label == 0], 1 - self._efficiency, weight[label == 0])
        score, variable, label, weight = (values[label > 0] for values in (score, variable, label, weight))
        if (count := min(int((score >= cut).sum()) // _SURVIVORS_PER_KNOT, _MOST_KNOTS)) < 2:
            # Too few pass to show a trend there, so it is taken where enough do.
            count, cut = 2, np.sort(score)[-min(2 * _SURVIVORS_PER_KNOT, len(score) // 2 + 1)]
        passing = weight[score >= cut].sum() / weight.sum()
        # Knots are dense where the jets are, and where the survivors pile up.
        density = weight / weight.sum() + (score >= cut) * weight / (passing * weight.sum())
        edges = np.unique([_quantile(variable, place / count, density) for place in range(1, count)])
        cell = np.searchsorted(edges, variable)
        # Each cell gets the same mixture of backgrounds. If the one that passes most were commoner at high values, the
        # sum could be made flat only by sculpting each.
        group = np.unique([cell, label], axis=1, return_inverse=True)[1]
        weight = weight * np.bincount(label.astype(int), weight)[label.astype(int)] / np.bincount(group, weight)[group]
        cells = [cell == index for index in np.unique(cell)]
        found = [(np.median(variable[own]), _quantile(score[own], 1 - passing, weight[own]) - cut) for own in cells]
        knots, shifts = np.pad(found, [(0, _MOST_KNOTS - len(found)), (0, 0)], mode="edge").T
        self.knots.copy_(torch.from_numpy(knots))
        self.shifts.copy_(torch.from_numpy(shifts))

    def _scored(self, batches: Iterable[Batch]) -> tuple[Array, ...]:
        found, seen = [], 0
        for batch in batches:
            values = log_odds(self.network(batch)["jet"]), _variable(batch), batch.label.float(), batch.weight
            found.append(torch.stack(values)[:, batch.weight > 0].cpu().numpy())
            if (seen := seen + found[-1].shape[1]) > _MOST_JETS:
                break
        score, variable, label, weight = np.concatenate(found, axis=1).astype(np.float64)
        if len(np.unique(label > 0)) < 2:
            raise JetloomError("`decorrelate` needs training jets of the first class and of another. Add some.")
        return score, variable, label, weight


def _quantile(values: Array, fraction: float, weights: Array) -> float:
    return float(np.quantile(values, fraction, weights=weights, method="inverted_cdf"))
