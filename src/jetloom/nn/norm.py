"""Batch normalisation that spare entries stay out of."""

import torch
from torch import Tensor, nn

from jetloom.nn.segments import full_precision


class BatchNorm(nn.Module):
    """torch's BatchNorm1d on the rows of [N, F] that `mask` [N] marks. What the other rows become means nothing."""

    running_mean: Tensor
    running_var: Tensor

    def __init__(self, features: int, momentum: float = 0.1, epsilon: float = 1e-5) -> None:
        super().__init__()
        self.momentum, self.epsilon = momentum, epsilon
        self.weight, self.bias = nn.Parameter(torch.ones(features)), nn.Parameter(torch.zeros(features))
        self.register_buffer("running_mean", torch.zeros(features))
        self.register_buffer("running_var", torch.ones(features))

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        values = full_precision(values)
        mean, variance = self.running_mean, self.running_var
        if self.training:
            count, real = mask.sum(), values * mask[:, None]
            mean = real.sum(dim=0) / count.clamp(min=1)
            variance = (real.square().sum(dim=0) / count.clamp(min=1) - mean.square()).clamp(min=0)
            with torch.no_grad():
                step = self.momentum * (count > 1)
                self.running_mean.add_(step * (mean - self.running_mean))
                self.running_var.add_(step * (variance * count / (count - 1).clamp(min=1) - self.running_var))
        scale = self.weight * torch.rsqrt(variance + self.epsilon)
        return torch.addcmul(self.bias - mean * scale, values, scale)


class Masked(nn.Sequential):
    """A sequence of layers that hands the mask to its BatchNorms."""

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:  # type: ignore[override]
        for layer in self:
            values = layer(values, mask) if isinstance(layer, BatchNorm) else layer(values)
        return values


def normalised(inputs: int, widths: list[int], activation: type[nn.Module]) -> list[nn.Module]:
    """Linear, BatchNorm and the activation, for each width."""
    sizes = zip([inputs, *widths], widths, strict=False)
    return [layer for a, b in sizes for layer in (nn.Linear(a, b, bias=False), BatchNorm(b), activation())]
