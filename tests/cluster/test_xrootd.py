"""Reading over root:// from a server that the test starts and stops."""

import itertools
import os
import shutil
import socket
import subprocess
import threading
import time

import pyarrow.parquet as pq
import pytest
from projects import SAMPLE, eventually

from jetloom.errors import JetloomError, UnreadableError
from jetloom.readers.stores import open_stores

# Below those that the system hands out, so that nothing takes a stopped server's.
PORTS = itertools.count(21000 + 100 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")))


class Server:
    """Serves the undisturbed run's events."""

    def __init__(self, folder, files):
        (folder / "store").mkdir(parents=True)
        for number, path in enumerate(files):
            shutil.copy(path, folder / "store" / f"tt 'é' {number}.root")
        self.port = next(PORTS)
        self.address, self.folder = f"root://127.0.0.1:{self.port}", folder
        settings = [f"xrd.port {self.port}", "xrd.network nodnr", "all.export /store r/o"]
        settings += [f"{key} {folder}" for key in ("oss.localroot", "all.adminpath", "all.pidpath")]
        (folder / "xrootd.cfg").write_text("\n".join([*settings, ""]))

    def start(self):
        self.process = subprocess.Popen(["/srv/tools/xrootd/bin/xrootd", "-c", self.folder / "xrootd.cfg"])
        eventually(self.listens, 60)

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def server(tmp_path_factory, undisturbed):
    server = Server(tmp_path_factory.mktemp("xrd"), sorted(undisturbed.results.glob("work/simulate/*/events.root")))
    server.start()
    yield server
    server.stop()


def skims(project):
    return [pq.read_table(path).to_pydict() for path in sorted(project.results.glob("work/skim/*/skim.parquet"))]


def test_a_server_that_is_down_is_named_and_waited_for_when_it_returns(server, project, undisturbed):
    project.study["samples"] = {SAMPLE: {"files": f"{server.address}//store/*.root", "skip_unreadable": True}}
    server.stop()
    said = project.run("--until", "skim", succeeds=False)
    assert f"The server of {server.address}//store/*.root does not serve it" in said

    run = project.start("--until", "skim")
    time.sleep(8)
    server.start()
    project.finish(run)
    assert skims(project) == skims(undisturbed)


def test_reading_goes_on_when_the_server_returns_in_the_middle_of_a_file(server):
    with open_stores(str(server.folder / "store" / "tt 'é' 0.root")) as (local, *_):
        name = next(name for name, depth in local.depths.items() if depth)
        expected = local.flat(name, 0, local.n_entries).tolist()
    with open_stores(f"{server.address}//store/tt 'é' 0.root") as (remote, *_):
        entries = remote.n_entries
        server.stop()
        (returning := threading.Timer(3, server.start)).start()
        assert remote.flat(name, 0, entries).tolist() == expected
    returning.join()


def test_a_server_that_is_down_fails_within_a_minute_and_not_as_a_missing_file_does(server):
    with pytest.raises(UnreadableError, match="no such file"), open_stores(f"{server.address}//store/none.root"):
        pass
    server.stop()
    start = time.monotonic()
    with pytest.raises(JetloomError, match=server.address) as caught, open_stores(f"{server.address}//store/a.root"):
        pass
    assert time.monotonic() - start < 60
    assert not isinstance(caught.value, UnreadableError)
