"""What a training shows while it runs: lines on the terminal, and TensorBoard's curves."""

import shutil
import sys
import time
from datetime import timedelta
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

_SECONDS_BETWEEN_LINES = 10


class Progress:
    def __init__(self, name: str, total_jets: int, folder: Path) -> None:
        self._name, self._total = name, total_jets
        shutil.rmtree(folder, ignore_errors=True)  # the curves of an attempt that failed
        self._board = SummaryWriter(folder)
        self._start = self._last = time.perf_counter()

    @property
    def due(self) -> bool:
        return time.perf_counter() - self._last > _SECONDS_BETWEEN_LINES

    def show(self, epoch: str, jets: int, values: dict[str, float]) -> None:
        """`values` has `train_loss`, and perhaps `validation_loss` and others, after `jets` in all."""
        for key, value in values.items():
            self._board.add_scalar(key, value, jets)
        self._last = time.perf_counter()
        rate = jets / (self._last - self._start)
        losses = "  ".join(f"{key} {values[key]:.4f}" for key in ("train_loss", "validation_loss") if key in values)
        left = timedelta(seconds=round((self._total - jets) / rate))
        print(f"{self._name}  epoch {epoch}  {losses}  {rate:,.0f} jets/s  {left} left", file=sys.stderr, flush=True)

    def close(self) -> None:
        self._board.close()
