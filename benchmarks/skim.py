"""`jetloom skim` of Delphes files, start-up included: on one core against a plain script, and on two Dask workers.

The files are 10,000 ttbar events under Delphes's stock ATLAS card: JETLOOM_BENCH_FILES, a glob, or else made here if
DELPHES_HOME is set. The large file is ten copies of them, joined by the hadd that comes with Delphes.
JETLOOM_PEER_SKIM names another script, called as `python SCRIPT OUT FILE...`.
"""

import glob
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common import WORK, Row, Timing, finish, start_job, timed
from jetloom import shipped
from jetloom.files import whole
from jetloom.graphs.store import Stored

OUT = WORK / "skim.parquet"


@dataclass
class Skimmed(Timing):
    events: int
    jets: int

    @property
    def note(self):
        return f"{self.events} entries and {self.jets} jets in {super().note}"


def delphes_files():
    if pattern := os.environ.get("JETLOOM_BENCH_FILES"):
        return sorted(glob.glob(pattern))  # noqa: PTH207
    task = {"card": Path(os.environ["DELPHES_HOME"], "cards", "delphes_card_ATLAS.tcl").read_text(), "events": 2500}
    task |= {"settings": shipped.find("process", "ttbar").read_text().splitlines(), "pileup": None, "hepmc": None}
    paths = {seed: WORK / f"ttbar_{seed}.root" for seed in range(1, 5)}
    simulate = "jetloom.simulate.delphes:simulate"
    finish(*[start_job(simulate, path, seed=seed, **task) for seed, path in paths.items() if not path.exists()])
    return list(paths.values())


def hadd(sources, out, *flags):
    program = Path(os.environ["DELPHES_HOME"], "bin", "hadd")
    subprocess.run([program, "-ff", *flags, out, *sources], check=True, capture_output=True)


def joined(name, files):
    """One file of the trees alone, with an identity of its own."""
    if not (path := WORK / f"{name}.root").exists():
        with whole(path) as scratch:
            hadd(files, scratch)
    return path


def ours(files, recipe, *flags, **how):
    timing = timed("-m", "jetloom", "skim", *files, "--recipe", recipe, "--out", OUT, *flags, **how)
    steps = Stored(OUT, "skim").metadata["cutflow"]["steps"]
    return Skimmed(**vars(timing), events=steps["event"]["read"], jets=steps["jet"]["read"])


def flavour(files, repeats=3):
    done = ours(files, "flavour", repeats=repeats)
    plain = Path(__file__).with_name("plain_skim.py")
    script = Path(os.environ.get("JETLOOM_PEER_SKIM", plain))
    peer = timed(script, WORK / "peer.parquet", *files, repeats=repeats)
    note = f"{done.note}; {script.name}: {peer.note}"
    case = f"skim delphes flavour, {done.events} events"
    yield Row(case, done.events / done.seconds, done.events / peer.seconds, "events/s", note)


def production(files):
    """Five files, each of all the events."""
    yield from flavour([joined(f"ttbar_joined_{number}", files) for number in range(5)], repeats=1)


def large_r(files):
    done = ours(files, "large_r", repeats=2)
    yield Row("skim delphes large_r", done.events / done.seconds, unit="events/s", note=done.note)


def large_file(files):
    done = ours([joined("ttbar_large", files * 10)], "flavour", repeats=1)
    yield Row("skim delphes flavour, one large file", done.events / done.seconds, unit="events/s", note=done.note)


def dask(files):
    large = [joined("ttbar_large", files * 10)]
    plain, expected = ours(large, "large_r", repeats=1), OUT.read_bytes()
    spread = ours(large, "large_r", repeats=1, cores=2, JETLOOM_DASK='{"cluster": "local", "workers": 2}')
    assert OUT.read_bytes() == expected
    note = f"{spread.seconds:.1f} s; one process: {plain.note}"
    yield Row("skim on 2 Dask workers", spread.events / spread.seconds, plain.events / plain.seconds, "events/s", note)


CASES = {case.__name__: case for case in (flavour, production, large_r, large_file, dask)}


def run(cases=CASES):
    if "DELPHES_HOME" not in os.environ:
        print("The skim benchmark needs DELPHES_HOME: skipped.", file=sys.stderr)
        return
    for case in cases:
        yield from CASES[case](delphes_files())
