"""What the benchmarks share."""

import os
import subprocess
import sys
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
