"""Faults that a test plants in the processes that it starts. Python imports this at start-up."""

import os
import signal
import sys
from pathlib import Path


def kill_the_run_while_it_writes(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith(os.environ["KILL_WRITING"]):
        os.truncate(arguments[0], Path(arguments[0]).stat().st_size // 2)
        os.killpg(0, signal.SIGKILL)


def kill_a_worker_while_it_reads(event, arguments):
    if event == "open" and str(arguments[0]).endswith("events.root") and Path("kill-a-worker").exists():
        Path("kill-a-worker").unlink()
        os.kill(os.getpid(), signal.SIGKILL)


if "KILL_WRITING" in os.environ:
    sys.addaudithook(kill_the_run_while_it_writes)
if "SLURM_JOB_ID" in os.environ and Path("kill-a-worker").exists():
    sys.addaudithook(kill_a_worker_while_it_reads)
