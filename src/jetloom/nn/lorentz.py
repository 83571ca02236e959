"""Fields in the smallest representations of the Lorentz group, and their Clebsch-Gordan products.

In Cartesian form and with upper indices, these are scalars (0, 0), four-vectors (1/2, 1/2), and traceless tensors,
whose antisymmetric part is (1, 0) + (0, 1) and whose symmetric part is (1, 1). The Levi-Civita tensor is not used, so
reflections are symmetries too.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn


class Field(NamedTuple):
    """Each has its own number of channels C. The S slots come last, where the products are quickest."""

    scalars: Tensor  # [C, S]
    vectors: Tensor  # [4, C, S]
    tensors: Tensor  # [4, 4, C, S]


def stack(fields: Sequence[Field]) -> Field:
    """The direct sum: all their channels."""
    return Field(*(torch.cat(parts, dim=-2) for parts in zip(*fields, strict=True)))


def _metric(like: Tensor) -> Tensor:
    """[4, 1, 1]: its diagonal, (+, -, -, -)."""
    return torch.cat([like.new_ones(1, 1, 1), -like.new_ones(3, 1, 1)])


def _traceless(tensors: Tensor) -> Tensor:
    metric = torch.eye(4, dtype=tensors.dtype, device=tensors.device)[:, :, None, None] * _metric(tensors)
    return tensors - metric * (metric * tensors).sum(dim=(0, 1)) / 4


def times_vector(field: Field, vectors: Tensor) -> Field:
    """Channel by channel, with `vectors` [4, C or 1, S]. It has C scalars, 3 C vectors and C tensors."""
    lowered = vectors * _metric(vectors)
    contracted = [(field.tensors * lowered).sum(dim=1), (field.tensors * lowered[:, None]).sum(dim=0)]
    return Field(
        (field.vectors * lowered).sum(dim=0),
        torch.cat([field.scalars * vectors, *contracted], dim=1),
        _traceless(vectors[:, None] * field.vectors),
    )


def _traces(tensors: Tensor) -> Tensor:
    """[2 C, S]: each tensor's two contractions with itself."""
    lowered = tensors * (_metric(tensors) * _metric(tensors)[:, None])
    return torch.cat([(lowered * other).sum(dim=(0, 1)) for other in (tensors, tensors.transpose(0, 1))])


def invariants(field: Field) -> Tensor:
    """[4 C, S]: the scalars, and those of `square`."""
    norms = (field.vectors.square() * _metric(field.vectors)).sum(dim=0)
    return torch.cat([field.scalars, norms, _traces(field.tensors)])


def square(field: Field) -> Field:
    """Each channel times itself. It has 3 C scalars, 3 C vectors and 3 C tensors."""
    tensors = field.tensors
    matrix = _traceless(((tensors * _metric(tensors))[:, :, None] * tensors).sum(dim=1))
    rest = Field(_traces(tensors), field.vectors[:, :0], torch.cat([field.scalars * tensors, matrix], dim=2))
    return stack([times_vector(field, field.vectors), rest])


class Mix(nn.Module):
    """The most general equivariant linear map: it mixes channels, within each representation."""

    def __init__(self, inputs: Sequence[int], channels: int, gain: float = 1.0) -> None:
        super().__init__()
        scalars, vectors, tensors = inputs
        self.scalars, self.vectors, self.symmetric, self.antisymmetric = (
            nn.Parameter(gain * torch.randn(channels, size) / size**0.5)
            for size in (scalars, vectors, tensors, tensors)
        )

    def forward(self, field: Field) -> Field:
        # Expanded weights keep torch from transposing the fields, which would take longer than the products.
        both = torch.cat([self.symmetric + self.antisymmetric, self.symmetric - self.antisymmetric]) / 2
        direct, transposed = (both.expand(4, 4, -1, -1) @ field.tensors).chunk(2, dim=2)
        vectors = self.vectors.expand(4, -1, -1) @ field.vectors
        return Field(self.scalars @ field.scalars, vectors, direct + transposed.transpose(0, 1))
