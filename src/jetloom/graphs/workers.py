"""Dask's workers: starting them, and mapping over them in order and in bounded memory."""

import hashlib
import logging
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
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
_AHEAD = 5  # chunks in hand for each of the workers' threads
_POLL = 2.0  # seconds
_NO_DASHBOARD = {"dashboard": False, "dashboard_address": _LOOPBACK}  # a scheduler serves its metrics all the same
_COMMON: dict[str, Any] = {"silence_logs": logging.ERROR}
_LOCAL = _COMMON | {"host": "127.0.0.1", "security": True, "scheduler_kwargs": _NO_DASHBOARD}
_LOCAL |= {"threads_per_worker": 1, "memory_limit": 0, "preload": ["jetloom.graphs.chunks"]}
_BATCH = _COMMON | {"cores": 1, "processes": 1, "memory": "2500MB", "log_directory": "dask-logs"}
_BATCH |= {"scheduler_options": _NO_DASHBOARD}
_ROLES = ("client", "scheduler", "worker")
_BATCH_WORKER = ["--no-dashboard", "--dashboard-address", _LOOPBACK]
_HTCONDOR = {"disk": "1GB", "job_extra_directives": {"getenv": "true"}}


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
            scheduler = settings.address or stack.enter_context(_cluster(settings))
            client = stack.enter_context(Client(scheduler, set_as_default=False))
        except (OSError, TypeError, ValueError, RuntimeError) as error:
            where = settings.address or f"the {settings.cluster} cluster"
            raise JetloomError(f"Dask cannot use {where} ({error}). Check the `dask` settings.") from error
        yield partial(_ordered, client, settings)


@contextmanager
def _cluster(settings: Dask) -> Iterator[Any]:
    """Whoever reaches a scheduler can run code as its owner, so each takes only certificates made for it alone."""
    from dask import config
    from distributed import LocalCluster

    if settings.cluster == "local":
        cores = int(os.environ.get("OMP_NUM_THREADS") or len(os.sched_getaffinity(0)))
        options = config.merge(_LOCAL, {"n_workers": settings.workers or cores}, settings.options)
        with config.set({"distributed.worker.profile.enabled": False}), LocalCluster(**options) as cluster:
            yield cluster
        return

    from dask_jobqueue import HTCondorCluster, SLURMCluster

    kind, own = (SLURMCluster, {}) if settings.cluster == "slurm" else (HTCondorCluster, _HTCONDOR)
    with _certificates() as security:
        options = config.merge(_BATCH, own, {"security": security}, settings.options)
        options["worker_extra_args"] = [*_BATCH_WORKER, *options.get("worker_extra_args", [])]
        cluster = kind(**options)
        try:
            cluster.sync(_submit, cluster, settings.workers)
            cluster.adapt(minimum=settings.workers, maximum=settings.workers)  # so that lost workers are replaced
            yield cluster
        finally:
            with suppress(AssertionError):  # that every job ran, which one that was refused never did
                cluster.close()


async def _submit(cluster: Any, workers: int) -> None:
    """Raises what the batch system answers, if it refuses the jobs."""
    cluster.scale(workers)
    await cluster


@contextmanager
def _certificates() -> Iterator[Any]:
    """Workers get them through the shared file system, from a folder that only its owner can read."""
    from distributed import Security

    made = Security.temporary()
    with TemporaryDirectory(prefix=".dask-", dir=Path.cwd()) as folder:
        cert, key = Path(folder, "cert"), Path(folder, "key")
        cert.write_text(made.tls_worker_cert)
        key.write_text(made.tls_worker_key)
        files = {f"tls_{role}_{path.name}": str(path) for role in _ROLES for path in (cert, key)}
        yield Security(require_encryption=True, tls_ca_file=str(cert), **files)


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
