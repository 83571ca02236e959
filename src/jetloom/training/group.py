"""The processes that train one model together, as torchrun starts them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed


@dataclass(frozen=True)
class Group:
    """Every process reads all jets in the same order, and takes every `size`th jet of each batch."""

    rank: int = 0
    size: int = 1

    def total(self, values: Tensor) -> Tensor:
        if self.size > 1:
            values = values.clone()
            distributed.all_reduce(values)
        return values

    def each(self, values: Tensor) -> Tensor:
        """[processes, ...]: every process's `values`."""
        rows = values.new_zeros(self.size, *values.shape)
        rows[self.rank] = values
        return self.total(rows)


@contextmanager
def joined(device: torch.device) -> Iterator[Group]:
    if int(os.environ.get("WORLD_SIZE", 1)) == 1 or not distributed.is_torchelastic_launched():
        yield Group()
        return
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    yield Group(distributed.get_rank(), distributed.get_world_size())
    distributed.destroy_process_group()
