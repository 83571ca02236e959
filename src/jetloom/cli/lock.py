"""One run of a study at a time, and no lock left in the way by a run that was killed."""

import fcntl
import subprocess
from pathlib import Path

from jetloom.errors import JetloomError


def run_alone(snakemake: list[str], results: Path) -> int:
    """Snakemake's own lock outlives a killed run. The system's does not, and so tells when to remove the other."""
    path = results / "work" / "running"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab", buffering=0) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise JetloomError(f"Another run is writing {results}. Wait for it, or stop it.") from None
        except OSError:  # some clusters mount their file system without locks, and there Snakemake's must do
            return subprocess.call(snakemake)
        if lock.tell():
            subprocess.run([*snakemake, "--unlock"], capture_output=True, check=False)
        lock.write(b"A run is going on, or was killed.\n")
        status = subprocess.call(snakemake, pass_fds=[lock.fileno()])
        if status >= 0:
            lock.truncate(0)
        return status
