"""Batch normalisation that spare entries stay out of."""

from typing import Any

import torch
from torch import Tensor, nn

from jetloom.nn.segments import full_precision


class BatchNorm(nn.Module):
    """torch's BatchNorm1d on the rows of [N, F] that `mask` [N] marks. The other rows must reach no loss."""

    running_mean: Tensor
    running_var: Tensor

    def __init__(self, features: int, momentum: float = 0.1, epsilon: float = 1e-5) -> None:
        super().__init__()
        self.momentum, self.epsilon = momentum, epsilon
        self.weight, self.bias = nn.Parameter(torch.ones(features)), nn.Parameter(torch.zeros(features))
        self.register_buffer("running_mean", torch.zeros(features))
        self.register_buffer("running_var", torch.ones(features))

    def forward(self, values: Tensor, mask: Tensor) -> Tensor:
        if not self.training:
            scale = self.weight * torch.rsqrt(self.running_var + self.epsilon)
            return torch.addcmul(self.bias - self.running_mean * scale, values, scale).to(values.dtype)
        with torch.no_grad():
            count, real = mask.sum(), full_precision(values) * mask[:, None]
            mean = _column_sums(real) / count.clamp(min=1)
            variance = (_column_sums(real.mul_(values)) / count.clamp(min=1) - mean.square()).clamp(min=0)
            step = self.momentum * (count > 1)
            self.running_mean.add_(step * (mean - self.running_mean))
            self.running_var.add_(step * (variance * count / (count - 1).clamp(min=1) - self.running_var))
        normalised: Tensor = _Normalise.apply(  # type: ignore[no-untyped-call]
            values, self.weight, self.bias, mask, mean, torch.rsqrt(variance + self.epsilon)
        )
        return normalised


def _column_sums(values: Tensor) -> Tensor:
    """In two stages where it can be, which the compiler fuses with whatever makes `values`."""
    return values.sum(dim=0) if len(values) % 128 else values.view(-1, 128, values.shape[1]).sum(dim=1).sum(dim=0)


class _Normalise(torch.autograd.Function):
    """The gradient in closed form, statistics included: autograd's own takes twice the passes over the rows."""

    @staticmethod
    def forward(
        ctx: Any, values: Tensor, weight: Tensor, bias: Tensor, mask: Tensor, mean: Tensor, inverse: Tensor
    ) -> Tensor:
        ctx.save_for_backward(values, weight, mask, mean, inverse)
        return torch.addcmul(bias - mean * weight * inverse, values, weight * inverse).to(values.dtype)

    @staticmethod
    def backward(ctx: Any, above: Tensor) -> tuple[Tensor | None, ...]:
        values, weight, mask, mean, inverse = ctx.saved_tensors
        above, count, scale = full_precision(above).contiguous(), mask.sum().clamp(min=1), weight * inverse
        of_bias = _column_sums(above)
        of_weight = (_column_sums(above * values) - mean * of_bias) * inverse
        slope = scale * inverse * of_weight / count
        of_values = torch.addcmul(mean * slope - scale * of_bias / count, above, scale).addcmul_(values, -slope)
        return of_values.mul_(mask[:, None]).to(values.dtype), of_weight, of_bias, None, None, None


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
