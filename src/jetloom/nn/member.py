"""A network inside an ensemble, which sees only its own columns and pairs of the shared batch."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import torch

from jetloom.nn.batch import Batch
from jetloom.nn.network import Network, Outputs, Wrapper

_HOOKS = ("losses", "begin", "check", "fill")


class Member(Wrapper):
    """`network` is `headless`, with `width` outputs. `places` has its columns in each of the batch's fields."""

    def __init__(self, network: Network, width: int, places: Mapping[str, Sequence[int]]) -> None:
        super().__init__(network)
        own_training = any(getattr(type(network), hook) is not getattr(Network, hook) for hook in _HOOKS)
        if own_training or not network.normalised_inputs:
            raise ValueError(f"{type(network).__name__} has its own way of training or normalising, so it is no member")
        self.width, self._fields = width, list(places)
        for field, columns in places.items():
            self.register_buffer(field, torch.tensor(columns, dtype=torch.long), persistent=False)

    def forward(self, batch: Batch) -> Outputs:
        own = {field: getattr(batch, field).index_select(1, self.get_buffer(field)) for field in self._fields}
        if self.pairs == "unordered":
            own["pair_mask"] = batch.pair_mask & (batch.receiver >= batch.sender)
        return super().forward(replace(batch, **own))
