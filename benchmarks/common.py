"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from pydantic_core import to_jsonable_python

from jetloom.files import write_json

WORK = Path("results/benchmarks")


@dataclass
class Row:
    """`ratio` is `ours` over `peer`, or its inverse for times, so that above 1 we are faster."""

    case: str
    ours: float
    peer: float | None = None
    unit: str = "jets/s"
    note: str = ""

    @property
    def ratio(self):
        if self.peer is None:
            return None
        return self.peer / self.ours if self.unit == "s" else self.ours / self.peer


@dataclass
class Timing:
    seconds: float
    cpu_seconds: float
    peak_mb: float

    @property
    def note(self):
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} s of CPU), peak {self.peak_mb:.0f} MB"


def timed(*arguments, repeats=1, cores=1, **environment):
    """The quickest of some runs of `python ARGUMENTS`."""
    runs, allowed = [], sorted(os.sched_getaffinity(0))[:cores]
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *arguments],
            stdout=subprocess.DEVNULL,
            env=os.environ | environment,
            preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"{arguments} failed")
        runs.append(Timing(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(runs, key=lambda run: run.seconds)


def start_job(function, out, threads=None, **arguments):
    """Start a job with the command that the workflow's rules use."""
    call = Path(f"{out}.call.json")
    write_json(call, {"function": function, "arguments": to_jsonable_python(arguments | {"out": out})})
    environment = os.environ | ({"OMP_NUM_THREADS": str(threads)} if threads else {})
    with Path(f"{out}.log").open("w") as log:
        return subprocess.Popen([sys.executable, "-m", "jetloom", "job", call], env=environment, stdout=log, stderr=log)


def finish(*processes):
    for process in processes:
        if process.wait():
            log = Path(str(process.args[-1]).replace(".call.json", ".log"))
            raise RuntimeError(f"{process.args} failed\n{log.read_text()[-3000:]}")
