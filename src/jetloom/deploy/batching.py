"""Concurrent requests to one model, run as one batch."""

import asyncio
from collections import deque
from dataclasses import dataclass

import numpy as np

from jetloom.deploy.signature import Runner, Tensors, crop, extent
from jetloom.errors import JetloomError

# Attention and the outputs for pairs grow as jets x nodes^2, which is what bounds a batch's memory and time.
MAX_JETS, MAX_NODES, MAX_PAIRS = 4096, 512, 2_000_000


@dataclass(frozen=True)
class _Waiting:
    tensors: Tensors
    answer: asyncio.Future[Tensors]


def fits(jets: int, nodes: int) -> bool:
    return jets <= MAX_JETS and nodes <= MAX_NODES and jets * nodes**2 <= MAX_PAIRS


class Batcher:
    """Requests that arrive while the model runs make the next batch, so a lone request waits for nothing."""

    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        self.jets_served = self.batches_run = 0
        self._queue: deque[_Waiting] = deque()
        self._worker: asyncio.Task[None] | None = None

    async def infer(self, tensors: Tensors) -> Tensors:
        """For inputs that `fit`."""
        self._queue.append(waiting := _Waiting(tensors, asyncio.get_running_loop().create_future()))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        return await waiting.answer

    async def _work(self) -> None:
        while self._queue:
            await self._answer(self._next_batch())

    def _next_batch(self) -> list[_Waiting]:
        batch = [self._queue.popleft()]
        jets, nodes = extent(batch[0].tensors)
        while self._queue:
            more, wider = extent(self._queue[0].tensors)
            if not fits(jets := jets + more, nodes := max(nodes, wider)):
                break
            batch.append(self._queue.popleft())
        return batch

    async def _answer(self, batch: list[_Waiting]) -> None:
        try:
            results = await asyncio.to_thread(self._run, [waiting.tensors for waiting in batch])
        except Exception as error:
            if len(batch) > 1:  # one request's fault must not fail the others
                for waiting in batch:
                    await self._answer([waiting])
            elif not batch[0].answer.cancelled():
                batch[0].answer.set_exception(error)
            return
        for waiting, result in zip(batch, results, strict=True):
            if not waiting.answer.cancelled():
                waiting.answer.set_result(result)

    def _run(self, requests: list[Tensors]) -> list[Tensors]:
        signature, (jets, nodes) = self.runner.signature, np.array([extent(each) for each in requests]).T
        places = list(zip(np.cumsum(jets) - jets, jets, nodes, strict=True))
        joined: Tensors = {
            port.name: np.zeros(port.shape_for(jets.sum(), nodes.max()), port.dtype) for port in signature.inputs
        }
        for request, place in zip(requests, places, strict=True):
            for name, view in crop(joined, signature.inputs, *place).items():
                view[:] = request[name]
        results = self.runner.run(joined)
        if not all(np.isfinite(values).all() for values in results.values()):
            raise JetloomError("The model's outputs for these inputs are not finite. Check their units and order.")
        self.jets_served += int(jets.sum())
        self.batches_run += 1
        return [crop(results, signature.outputs, *place) for place in places]
