"""All movement between nodes, pairs and jets. It uses only operators that export to ONNX exactly."""

import torch
from torch import Tensor


def gather(values: Tensor, index: Tensor) -> Tensor:
    """`values[index]`, in fp32 so that its gradient is summed in fp32."""
    return full_precision(values).index_select(0, index)


def segment_sum(values: Tensor, index: Tensor, size: int) -> Tensor:
    """Sum the rows of `values` [N, F] that share an `index`, into [size, F]."""
    values = full_precision(values)
    return values.new_zeros(size, values.shape[1]).scatter_add(0, index[:, None].expand_as(values), values)


def segment_mean(values: Tensor, index: Tensor, size: int) -> Tensor:
    count = segment_sum(torch.ones_like(values[:, :1]), index, size)
    return segment_sum(values, index, size) / count.clamp(min=1)


def segment_softmax(scores: Tensor, index: Tensor, size: int) -> Tensor:
    """The softmax of each column of `scores` [N, F], over the rows that share an `index`."""
    scores = full_precision(scores)
    largest = scores.new_full((size, scores.shape[1]), -torch.inf)
    largest = largest.scatter_reduce(0, index[:, None].expand_as(scores), scores.detach(), "amax")
    weights = (scores - gather(largest, index)).exp()
    return weights / gather(segment_sum(weights, index, size), index)


def full_precision(values: Tensor) -> Tensor:
    return values.to(torch.promote_types(values.dtype, torch.float32))
