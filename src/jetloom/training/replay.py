"""A function of a batch, recorded once as a CUDA graph and replayed for every batch of that shape."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from jetloom.nn import Batch
from jetloom.training.buffer import Packed


class Replay:
    """Recording runs the function a few times on `example`. Each result is overwritten by the next."""

    def __init__(self, function: Callable[[Batch], Tensor], example: Packed) -> None:
        self._input = replace(example, data=example.data.clone())
        side = torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            for _ in range(3):
                function(self._input.batch)
        torch.cuda.current_stream().wait_stream(side)
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph, stream=side):
            self._output = function(self._input.batch)
        self._done = [torch.cuda.Event(blocking=True) for _ in range(8)]

    def __call__(self, packed: Packed) -> Tensor:
        # Staying a few steps ahead keeps the GPU busy; running further would only fill its memory with batches.
        self._done.append(oldest := self._done.pop(0))
        oldest.synchronize()
        self._input.data.copy_(packed.data)
        self._graph.replay()
        oldest.record()
        return self._output
