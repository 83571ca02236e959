"""One step of training or of validation, on the fastest path that the device and the batch allow."""

import warnings
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from jetloom.nn import Batch
from jetloom.nn.tagger import Tagger
from jetloom.study.models import Training
from jetloom.training.buffer import Packed
from jetloom.training.group import Group
from jetloom.training.hardware import uses_bf16
from jetloom.training.objectives import Objective
from jetloom.training.packing import Shape
from jetloom.training.replay import Replay

# In torch 2.11 mixed-order reductions fail to compile for some stacks of LayerNorms.
_COMPILER: dict[str, Any] = {"triton.mix_order_reduction": False}


class Losses(nn.Module):
    """The objective's sums for a batch. `compiled`, once set, serves the batches that are `fixed` in shape."""

    def __init__(self, tagger: Tagger, objective: Objective, bf16: bool) -> None:
        super().__init__()
        self.tagger, self.objective, self.bf16 = tagger, objective, bf16
        self.compiled: Callable[[Batch], Tensor] = self.plain

    def plain(self, batch: Batch) -> Tensor:
        network, batch = self.tagger.network, self.tagger.prepared(batch)
        with torch.autocast(batch.nodes.device.type, torch.bfloat16, enabled=self.bf16, cache_enabled=False):
            outputs = network(batch)
        sums: Tensor = self.objective(outputs | network.losses(outputs, batch), batch)
        return sums

    def forward(self, batch: Batch, fixed: bool) -> Tensor:
        return self.compiled(batch) if fixed else self.plain(batch)


class Steps:
    """`train` and `validate` return this process's share of the objective's sums, still on the device."""

    def __init__(
        self, tagger: Tagger, objective: Objective, settings: Training, device: torch.device, group: Group
    ) -> None:
        self.tagger, self.tasks, self.group = tagger, objective.names, group
        self._losses = Losses(tagger, objective, uses_bf16(settings, device)).to(device)
        self._shared: nn.Module = self._losses
        if group.size > 1:
            idle = not tagger.network.fixed_shapes or len(self.tasks) < len(tagger.network.task_weights())
            self._shared = DistributedDataParallel(self._losses, find_unused_parameters=idle)
        self._scale = group.size / settings.batch_size  # the processes' gradients are averaged
        self._rate = torch.tensor(0.0, device=device)
        self._optimiser = torch.optim.AdamW(
            [parameter for parameter in tagger.parameters() if parameter.requires_grad],
            self._rate,
            weight_decay=settings.weight_decay,
            fused=True,
            capturable=self._rate.is_cuda,
        )
        self._shape: Shape | None = None
        self._replays: dict[bool, Replay] = {}

    def prepare(self, example: Packed, compiled: bool) -> None:
        """Compile and record the steps for batches shaped like `example`. The model is left as it was."""
        if compiled:
            warnings.filterwarnings("ignore", module="torch._inductor")  # advice for whoever writes the network
            self._losses.compiled = torch.compile(self._losses.plain, dynamic=False, options=_COMPILER)
        self._shape, before = example.shape, deepcopy(self.tagger.state_dict())
        for training in (True, False):
            self.tagger.train(training)
            if self._rate.is_cuda and self.group.size == 1:
                self._replays[training] = Replay(partial(self._step, training, True), example)
            else:
                self._step(training, True, example.batch)
        self.tagger.load_state_dict(before)
        for state in self._optimiser.state.values():
            for value in state.values():
                value.zero_()

    def state(self) -> dict[str, dict[str, Tensor]]:
        """The tagger's and the optimiser's tensors, not copied."""
        moments = self._optimiser.state_dict()["state"]
        flat = {f"{index}.{name}": value for index, named in moments.items() for name, value in named.items()}
        return {"tagger": self.tagger.state_dict(), "optimiser": flat}

    def restore(self, state: dict[str, dict[str, Tensor]]) -> None:
        """In place, since a recorded step keeps to the memory that it was recorded with."""
        self.tagger.load_state_dict(state["tagger"])
        for key, value in state["optimiser"].items():
            index, name = key.split(".")
            parameter = self._optimiser.param_groups[0]["params"][int(index)]
            new = value.to(parameter.device) if name == "step" else torch.empty_like(parameter)
            self._optimiser.state[parameter].setdefault(name, new).copy_(value)

    def train(self, packed: Packed, learning_rate: float) -> Tensor:
        self._rate.fill_(learning_rate)
        return self._run(True, packed)

    def validate(self, packed: Packed) -> Tensor:
        return self._run(False, packed)

    def _run(self, training: bool, packed: Packed) -> Tensor:
        if self.tagger.training != training:
            self.tagger.train(training)
        if packed.shape == self._shape and self._replays:
            return self._replays[training](packed)
        return self._step(training, packed.shape == self._shape, packed.batch)

    def _step(self, training: bool, fixed: bool, batch: Batch) -> Tensor:
        with torch.set_grad_enabled(training):
            sums: Tensor = self._shared(batch, fixed)
        if training:
            self._optimiser.zero_grad()
            (sums[0] * self._scale).backward()
            self._optimiser.step()
        return sums.detach()
