"""Dropout from an integer hash: drawing a random number for each value costs more than the layers around it."""

import torch
from torch import Tensor, nn


def dropout(values: Tensor, probability: float) -> Tensor:
    """One seed from torch's generator, mixed with each value's position as in C. Wellons's lowbias32."""
    if not probability:
        return values
    counter = torch.arange(values.numel(), dtype=torch.int32, device=values.device).view(values.shape)
    seed = torch.randint(-(2**31), 2**31 - 1, (), dtype=torch.int32, device=values.device)
    bits = counter.bitwise_xor_(seed).mul_(0x7FEB352D)
    bits = bits.bitwise_xor_(bits >> 15).mul_(0x846CA68B - 2**32)
    return (values * (bits >= round((probability - 0.5) * 2**32))).div_(1 - probability)


class Dropout(nn.Module):
    def __init__(self, probability: float) -> None:
        super().__init__()
        if not 0 <= probability < 1:
            raise ValueError(f"dropout ({probability}) must be at least 0 and below 1")
        self.probability = probability

    def forward(self, values: Tensor) -> Tensor:
        return dropout(values, self.probability * self.training)
