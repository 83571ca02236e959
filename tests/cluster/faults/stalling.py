"""A network that stops in the middle of its first epoch if there is a file called `stall`, and renames that."""

import time
from pathlib import Path

from jetloom.models.dips import DIPS
from jetloom.nn.dropout import dropout
from jetloom.training import checkpoint

checkpoint.SECONDS_BETWEEN = 0


class Net(DIPS):
    steps = 0

    def forward(self, batch):
        self.steps += self.training
        if self.steps == 5 and Path("stall").exists():
            Path("stall").rename("stalled")
            time.sleep(600)
        outputs = super().forward(batch)
        return outputs | {"jet": dropout(outputs["jet"], 0.1 * self.training)}  # so that random numbers matter
