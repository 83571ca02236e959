"""Skims and caches on Dask workers of this machine. tests/cluster has those under Slurm and HTCondor."""

import json
import os
import signal
from functools import partial

import psutil
import pytest
from distributed import LocalCluster
from helpers import PILEUP, STOCK, cache_of

from jetloom.errors import JetloomError, UnreadableError
from jetloom.graphs import store, workers
from jetloom.graphs.parallel import VARIABLE, mapping, spans
from jetloom.graphs.skim import skim
from jetloom.readers.records import Reading

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}


@pytest.fixture(scope="module")
def scheduler():
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster:
        yield cluster


def use(monkeypatch, **settings):
    monkeypatch.setenv(VARIABLE, json.dumps(settings))


def products(folder, toy_file):
    """The bytes of two skims, one of several files by relative paths, and of a cache."""
    files = [os.path.relpath(path) for path in (STOCK, PILEUP)]
    skim(files, folder / "delphes.parquet", "flavour", Reading(), chunk_entries=5)
    skim([str(toy_file)], folder / "toy.parquet", "flavour", Reading(), chunk_entries=250)
    cache_of(folder / "cache", {"ttbar": [folder / "toy.parquet"]})
    return {path.name: path.read_bytes() for path in folder.rglob("*.parquet")}


def test_the_files_are_the_same_to_the_byte_though_a_worker_is_killed(scheduler, toy_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # not the workers' folder
    monkeypatch.setattr(store, "ROW_GROUP", 500)
    plain, write, written = products(tmp_path / "plain", toy_file), store.Writer.write, []

    def write_and_kill(writer, table):
        written.append(table.n_rows)
        if len(written) == 1:
            os.kill(scheduler.workers[0].pid, signal.SIGKILL)
        write(writer, table)

    use(monkeypatch, address=scheduler.scheduler_address)
    monkeypatch.setattr(store.Writer, "write", write_and_kill)
    assert products(tmp_path / "spread", toy_file) == plain
    assert len(plain) == 5


def test_a_fault_on_a_worker_keeps_its_message(scheduler, tmp_path, monkeypatch):
    use(monkeypatch, address=scheduler.scheduler_address)
    (bad := tmp_path / "bad.root").write_bytes(STOCK.read_bytes()[:500_000])
    with pytest.raises(UnreadableError, match=r"bad\.root is truncated"):
        skim([str(STOCK), str(bad)], tmp_path / "out.parquet", "flavour", Reading())
    assert list(tmp_path.iterdir()) == [bad]
    counted = skim([str(STOCK), str(bad)], tmp_path / "out.parquet", "flavour", Reading(), skip_unreadable=True)
    assert (counted.left("file"), counted.left("event")) == (1, 24)


def test_workers_with_other_code_are_refused(scheduler, monkeypatch):
    use(monkeypatch, address=scheduler.scheduler_address)
    monkeypatch.setattr(workers, "_code", lambda: "another")
    with mapping() as spread, pytest.raises(JetloomError, match="another version"):
        list(spread(abs, [1]))


def test_a_local_cluster_keeps_order_reads_little_ahead_and_listens_on_loopback_only(monkeypatch):
    def listening():
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        return {c.laddr for process in processes for c in process.net_connections() if c.status == psutil.CONN_LISTEN}

    use(monkeypatch, cluster="local", workers=1)
    before, items = listening(), iter(range(20))
    with mapping() as spread:
        results = spread(partial(pow, exp=2), items)
        assert (next(results), next(items)) == (0, 5)
        assert list(results) == [n**2 for n in range(1, 20) if n != 5]
        assert {address.ip for address in listening() - before} == {"127.0.0.1"}


def test_without_any_worker_the_job_gives_up(monkeypatch):
    monkeypatch.setattr(workers, "_POLL", 0.05)
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        use(monkeypatch, address=cluster.scheduler_address, patience=0.002)
        with mapping() as spread, pytest.raises(JetloomError, match="no worker"):
            list(spread(abs, [1]))


@pytest.mark.parametrize(
    ("text", "message"),
    [("local", "JSON"), ("{}", "either"), ('{"cluster": "slurm"}', "workers"), ('{"cluster": "pbs"}', "'htcondor'")],
)
def test_bad_settings(text, message, monkeypatch):
    monkeypatch.setenv(VARIABLE, text)
    with pytest.raises(JetloomError, match=message), mapping():
        pass


@pytest.mark.filterwarnings("ignore")  # coffea's own, on import
def test_chunks_are_coffeas():
    from coffea.processor.executor import FileMeta

    for entries, target in [(0, 5), (1, 5), (7, 5), (8, 5), (100, 7), (2500, 827), (12, 1)]:
        theirs = FileMeta("set", "file", "tree", {"numentries": entries, "uuid": b"id"}).chunks(target, False)
        assert spans(entries, target) == [(chunk.entrystart, chunk.entrystop) for chunk in theirs]
