"""One step of training or of validation, on the fastest path that the device and the batch allow."""

from collections.abc import Callable
from copy import deepcopy
from functools import partial

import torch
from torch import Tensor

from jetloom.nn import Batch
from jetloom.nn.tagger import Tagger
from jetloom.study.models import Training
from jetloom.training.buffer import Packed
from jetloom.training.hardware import uses_bf16
from jetloom.training.objectives import Objective
from jetloom.training.packing import Shape
from jetloom.training.replay import Replay

_Losses = Callable[[Batch], Tensor]


class Steps:
    """`train` and `validate` return the objective's sums, still on the device."""

    def __init__(self, tagger: Tagger, objective: Objective, settings: Training, device: torch.device) -> None:
        self._tagger, self._objective, self._device = tagger, objective, device
        self._batch_size, self._bf16 = settings.batch_size, uses_bf16(settings, device)
        self._rate = torch.tensor(0.0, device=device)
        self._optimiser = torch.optim.AdamW(
            tagger.parameters(),
            self._rate,
            weight_decay=settings.weight_decay,
            fused=True,
            capturable=device.type == "cuda",
        )
        self._shape: Shape | None = None
        self._fast: dict[bool, Callable[[Packed], Tensor]] = {}

    def prepare(self, example: Packed, compiled: bool) -> None:
        """Compile and record the steps for batches shaped like `example`. The model is left as it was."""
        losses = torch.compile(self._losses, dynamic=False) if compiled else self._losses
        before = deepcopy(self._tagger.state_dict())
        for training, step in ((True, self._train), (False, self._validate)):
            self._tagger.train(training)
            function = partial(step, losses)
            if self._device.type == "cuda":
                self._fast[training] = Replay(function, example)
            else:
                self._fast[training] = partial(_on_batch, function)
                function(example.batch)
        self._tagger.load_state_dict(before)
        for state in self._optimiser.state.values():
            for value in state.values():
                value.zero_()
        self._shape = example.shape

    def train(self, packed: Packed, learning_rate: float) -> Tensor:
        self._rate.fill_(learning_rate)
        return self._run(True, packed)

    def validate(self, packed: Packed) -> Tensor:
        return self._run(False, packed)

    def _run(self, training: bool, packed: Packed) -> Tensor:
        if self._tagger.training != training:
            self._tagger.train(training)
        if packed.shape == self._shape:
            return self._fast[training](packed)
        return (self._train if training else self._validate)(self._losses, packed.batch)

    def _losses(self, batch: Batch) -> Tensor:
        with torch.autocast(self._device.type, torch.bfloat16, enabled=self._bf16, cache_enabled=False):
            outputs = self._tagger(batch)
        losses: Tensor = self._objective(outputs, batch)
        return losses

    def _train(self, losses: _Losses, batch: Batch) -> Tensor:
        self._optimiser.zero_grad()
        sums = losses(batch)
        (sums[0] / self._batch_size).backward()
        self._optimiser.step()
        return sums.detach()

    def _validate(self, losses: _Losses, batch: Batch) -> Tensor:
        with torch.no_grad():
            return losses(batch)


def _on_batch(function: _Losses, packed: Packed) -> Tensor:
    return function(packed.batch)
