"""Dask's workers: starting them, and mapping over them in order and in bounded memory."""

import hashlib
import logging
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import ValidationError

from jetloom import extras
from jetloom.errors import JetloomError
from jetloom.graphs.parallel import VARIABLE, Map
from jetloom.study.dask import Dask

_LOOPBACK = "127.0.0.1:0"
_AHEAD = 3  # chunks in hand for each of the workers' threads
_POLL = 2.0  # seconds
_BATCH_JOB = {"cores": 1, "processes": 1, "memory": "2500MB"}


@contextmanager
def dask_map(text: str) -> Iterator[Map]:
    """`text` is a `study.dask.Dask` as JSON."""
    try:
        settings = Dask.model_validate_json(text)
    except ValidationError as error:
        faults = "; ".join(" ".join([*map(str, fault["loc"]), fault["msg"]]) for fault in error.errors())
        raise JetloomError(
            f'{VARIABLE} is not valid ({faults}). Set it to JSON such as {{"cluster": "local"}}.'
        ) from error
    extras.require("dask", "Skimming and caching with Dask")
    from distributed import Client

    with ExitStack() as stack:
        try:
            client = stack.enter_context(Client(settings.address or _cluster(settings, stack), set_as_default=False))
        except (OSError, TypeError, ValueError, RuntimeError) as error:
            where = settings.address or f"the {settings.cluster} cluster"
            raise JetloomError(f"Dask cannot use {where} ({error}). Check the `dask` settings.") from error
        yield partial(_ordered, client, settings)


def _cluster(settings: Dask, stack: ExitStack) -> Any:
    """Whoever reaches a scheduler can run code as its owner, so each takes only certificates made for it alone."""
    from distributed import LocalCluster

    common = {"security": True, "silence_logs": logging.ERROR}
    if settings.cluster == "local":
        cores = int(os.environ.get("OMP_NUM_THREADS") or len(os.sched_getaffinity(0)))
        options = {"n_workers": settings.workers or cores, "threads_per_worker": 1, "memory_limit": 0}
        options |= {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
        options |= {"scheduler_kwargs": {"dashboard": False, "dashboard_address": _LOOPBACK}}
        return stack.enter_context(LocalCluster(**(common | options | settings.options)))

    from dask_jobqueue import HTCondorCluster, SLURMCluster

    own = {"scheduler_options": {"dashboard": False, "dashboard_address": _LOOPBACK}}
    own["scheduler_options"] |= settings.options.get("scheduler_options", {})
    quiet = ["--no-dashboard", "--dashboard-address", _LOOPBACK, *settings.options.get("worker_extra_args", [])]
    # The workers' certificates go through the shared file system, in a folder that only its owner can read.
    secrets = stack.enter_context(TemporaryDirectory(prefix=".dask-", dir=Path.cwd()))
    options = common | _BATCH_JOB | {"shared_temp_directory": secrets, "log_directory": "dask-logs"}
    options |= settings.options | own | {"worker_extra_args": quiet}
    cluster = SLURMCluster(**options) if settings.cluster == "slurm" else HTCondorCluster(**{"disk": "1GB"} | options)
    stack.enter_context(cluster)
    cluster.adapt(minimum=settings.workers, maximum=settings.workers)  # unlike `scale`, it replaces lost workers
    return cluster


def _ordered(client: Any, settings: Dask, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    running: deque[Any] = deque()
    for item in items:
        running.append(client.submit(_run, _code(), function, item, pure=False))
        if len(running) >= _AHEAD * max(sum(client.nthreads().values()), settings.workers or 1):
            yield _result(client, settings, running.popleft())
    while running:
        yield _result(client, settings, running.popleft())


def _result(client: Any, settings: Dask, future: Any) -> Any:
    """Dask gives a lost worker's chunks to the others, but would wait for ever when there are none."""
    from distributed import KilledWorker

    last_seen = time.monotonic()
    while time.monotonic() - last_seen < 60 * settings.patience:
        try:
            return future.result(_POLL)
        except TimeoutError:
            if future.status == "error":  # the chunk's own
                raise
            last_seen = time.monotonic() if client.nthreads() else last_seen
        except KilledWorker as error:
            raise JetloomError(f"Workers keep dying on one chunk ({error}). Give them more `memory`.") from error
        except CancelledError as error:
            raise JetloomError(f"Dask's scheduler dropped the job ({error}). Check it, and run again.") from error
    raise JetloomError(
        f"Dask has had no worker for {settings.patience:g} minutes. Look at the queue and at dask-logs/, or raise "
        "`dask.patience`."
    )


def _run(code: str, function: Callable[[Any], Any], item: Any) -> Any:
    if code != _code():
        raise JetloomError("A Dask worker runs another version of jetloom. Start the workers from this installation.")
    return function(item)


@cache
def _code() -> str:
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
