"""`jetloom skim` on one core, start-up included, against a plain script.

The files are 10,000 ttbar events under Delphes's stock ATLAS card: JETLOOM_BENCH_FILES, a glob, or else made here if
DELPHES_HOME is set. JETLOOM_PEER_SKIM names another script, called as `python SCRIPT OUT FILE...`.
"""

import glob
import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.common import WORK, Row, finish, start_job
from jetloom import shipped
from jetloom.graphs.store import Stored

OUT = WORK / "skim.parquet"


def delphes_files():
    if pattern := os.environ.get("JETLOOM_BENCH_FILES"):
        return sorted(glob.glob(pattern))  # noqa: PTH207
    if "DELPHES_HOME" not in os.environ:
        return []
    task = {"card": Path(os.environ["DELPHES_HOME"], "cards", "delphes_card_ATLAS.tcl").read_text(), "events": 2500}
    task |= {"settings": shipped.find("process", "ttbar").read_text().splitlines(), "pileup": None, "hepmc": None}
    paths = {seed: WORK / f"ttbar_{seed}.root" for seed in range(1, 5)}
    simulate = "jetloom.simulate.delphes:simulate"
    finish(*[start_job(simulate, path, seed=seed, **task) for seed, path in paths.items() if not path.exists()])
    return list(paths.values())


def timed(*command):
    """The best of three wall times, and the peak memory in MB."""
    seconds, core = [], {min(os.sched_getaffinity(0))}
    for _ in range(3):
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *command], stdout=subprocess.DEVNULL, preexec_fn=lambda: os.sched_setaffinity(0, core)
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"{command} failed")
        seconds.append(time.perf_counter() - start)
    return min(seconds), usage.ru_maxrss / 1024


def ours(files, recipe):
    seconds, memory = timed("-m", "jetloom", "skim", *files, "--recipe", recipe, "--out", OUT)
    return Stored(OUT, "skim").metadata["cutflow"]["steps"]["event"]["read"], seconds, f"peak {memory:.0f} MB"


def run():
    if not (files := delphes_files()):
        print("The skim benchmark needs DELPHES_HOME or JETLOOM_BENCH_FILES: skipped.", file=sys.stderr)
        return
    events, seconds, memory = ours(files, "flavour")
    for script in filter(None, [Path(__file__).with_name("plain_skim.py"), os.environ.get("JETLOOM_PEER_SKIM")]):
        peer, peer_memory = timed(script, WORK / "peer.parquet", *files)
        note = f"{memory}; {Path(script).name}: {peer_memory:.0f} MB"
        yield Row("skim delphes flavour", events / seconds, events / peer, "events/s", note)
    for case, some, recipe in (("flavour, one file", files[:1], "flavour"), ("large_r", files, "large_r")):
        events, seconds, memory = ours(some, recipe)
        yield Row(f"skim delphes {case}", events / seconds, unit="events/s", note=memory)
