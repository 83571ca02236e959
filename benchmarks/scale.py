"""The peak memory of each job of a study of 20 million jets, with the default settings for memory.

The jets are random and have 3 tracks of 3 columns, and the network is tiny: what grows with the jets is measured, not
a real training's speed. That is enough for the loader to stream.
"""

import shutil
from collections import defaultdict

import numpy as np
import pyarrow.parquet as pq
import yaml

from benchmarks.common import WORK, Row, timed
from jetloom.graphs.store import to_arrow
from jetloom.planning.plan import plan_study
from jetloom.ragged import Ragged
from jetloom.study.load import load_study
from jetloom.table import Table

JETS, FILES, _BLOCK = 20_000_000, 2, 250_000
TRACKS = ["track_a", "track_b", "track_c"]
NETWORK = {"architecture": "dips", "inputs": [*TRACKS, "pt"], "options": {"phi": [4], "f": [4]}}


def jets(first, rng):
    tracks, flavour = Ragged.from_counts(rng.poisson(3, _BLOCK), {}), rng.integers(0, 2, _BLOCK, np.int8)
    columns = {name[-1]: rng.standard_normal(tracks.n_items, np.float32) + flavour[tracks.row] for name in TRACKS}
    scalars = {"pt": 20 + 50 * rng.standard_exponential(_BLOCK, np.float32), "eta": 2 * rng.random(_BLOCK, np.float32)}
    scalars |= {"flavour": flavour, "event_number": (first + np.arange(_BLOCK)) // 4}
    return to_arrow(Table(_BLOCK, scalars, {"track": tracks.with_columns(**columns)}))


def write_study(folder, n_jets):
    rng = np.random.default_rng(0)
    schema = jets(0, rng).schema
    for number, firsts in enumerate(np.array_split(np.arange(0, n_jets, _BLOCK), FILES)):
        with pq.ParquetWriter(folder / f"{number}.parquet", schema, compression="none", use_dictionary=False) as file:
            for first in firsts:
                file.write_table(jets(first, rng))
    ntuple = {"energy": "GeV", "columns": {name: name for name in schema.names}}
    study = {
        "name": "bench_scale",
        "samples": {"random": {"files": "*.parquet", "ntuple": ntuple}},
        "classes": {"b": "flavour == 1", "light": "flavour == 0"},
        "models": {
            "dips": NETWORK,
            "kinematics": {"architecture": "mlp", "inputs": ["pt"], "options": {"hidden": [4]}},
        },
        "training": {"epochs": 1, "batch_size": 20_000, "learning_rate": 0.01, "device": "cpu"},
        "evaluations": {"test": {"bootstrap": 20}},
    }
    (path := folder / "scale.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    return path


def run(cases=(JETS,)):
    for n_jets in map(int, cases):
        (folder := WORK / "scale").mkdir(exist_ok=True)
        jobs, stages = plan_study(load_study([write_study(folder, n_jets)])).jobs, defaultdict(list)
        shutil.rmtree(jobs.results, ignore_errors=True)
        for job in jobs.by_key.values():
            if job.stage not in ("plot", "report"):
                stages[job.stage].append(timed("-m", "jetloom", "job", jobs.call_file(job), OMP_NUM_THREADS="1"))
        for stage, runs in stages.items():
            note = f"{len(runs)} jobs, {sum(run.cpu_seconds for run in runs):.0f} s of CPU"
            yield Row(f"memory of {stage}, {n_jets:,} jets", max(run.peak_mb for run in runs), unit="MB", note=note)
        shutil.rmtree(folder)
        shutil.rmtree(jobs.results)
