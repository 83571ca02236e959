"""Packed batches, made ahead of the network that takes them."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import islice

import numpy as np
import torch

from jetloom.training.blocks import Block, Blocks
from jetloom.training.buffer import Packed, pack
from jetloom.training.packing import Layout, Packer

_WORKERS, _AHEAD = 3, 6


class Loader:
    def __init__(self, blocks: Blocks, packer: Packer, device: torch.device, share: int = 0) -> None:
        self.blocks, self.packer, self.device, self._share = blocks, packer, device, share
        self._copies = torch.cuda.Stream(device) if device.type == "cuda" else None

    def batches(self, rng: np.random.Generator | None = None, skip: int = 0) -> Iterator[Packed]:
        """Each jet once, on the device, shuffled if there is an `rng`. The first `skip` batches are left out."""
        wanted = islice(self._work(rng), skip, None)
        if self._copies is None:  # the CPU's cores are the network's
            yield from (self.pack(*work) for work in wanted)
            return
        with ThreadPoolExecutor(_WORKERS) as pool:
            ahead: deque[Future[Packed]] = deque()
            for work in wanted:
                ahead.append(pool.submit(self.pack, *work))
                if len(ahead) > _AHEAD:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()

    def _work(self, rng: np.random.Generator | None) -> Iterator[tuple[Block, Layout, int]]:
        first = 0
        for block in self.blocks.stream(rng):
            order = np.arange(len(block)) if rng is None else rng.permutation(len(block))
            yield from ((block, layout, first) for layout in self.packer.layouts(block.counts, order, self._share))
            first += len(block)

    def pack(self, block: Block, layout: Layout, first_jet: int = 0) -> Packed:
        packed = pack(block, layout, self.packer.pairs, first_jet, pinned=self._copies is not None)
        if self._copies is None:
            return packed
        with torch.cuda.stream(self._copies):
            data = packed.data.to(self.device)  # waits in this worker, not in the thread that launches the steps
        data.record_stream(torch.cuda.default_stream(self.device))
        return replace(packed, data=data)
