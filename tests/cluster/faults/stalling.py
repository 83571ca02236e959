"""A network that stalls or dies in the middle of its first epoch, once, if there is a file called `stall` or `die`."""

import os
import signal
import time
from pathlib import Path

from jetloom.models.dips import DIPS
from jetloom.nn.dropout import dropout
from jetloom.training import checkpoint

checkpoint.SECONDS_BETWEEN = 0
checkpoint.STEPS_BETWEEN_VOTES = 1


class Net(DIPS):
    steps = 0

    def forward(self, batch):
        self.steps += self.training
        if self.steps == 5 and Path("stall").exists():
            Path("stall").rename("stalled")
            time.sleep(600)
        if self.steps == 5 and os.environ.get("RANK") == "0" and Path("die").exists():
            Path("die").unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        outputs = super().forward(batch)
        return outputs | {"jet": dropout(outputs["jet"], 0.1 * self.training)}  # so that random numbers matter
