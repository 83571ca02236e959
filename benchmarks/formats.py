"""`jetloom skim` on every format but Delphes's, on one core, start-up included.

Each file is a small one repeated: those of JETLOOM_PUBLIC_DATA, joined by the hadd that comes with Delphes.
"""

import os
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import uproot

from benchmarks.common import WORK, Row, finish, start_job
from benchmarks.skim import hadd, ours
from jetloom import shipped
from jetloom.files import whole, write_json

NTUPLE = {"pt": "fatjet_pt", "eta": "fatjet_eta", "track_d0": "trk_btagIp_d0", "track_qoverp": "trk_qOverP"}


def copied(source, out, copies):
    hadd([source] * copies, out)


def rewritten(source, out, copies):
    """In baskets of the usual size, which ROOT can make only of branches whose classes it knows."""
    hadd([source] * copies, out, "-O")


def pfnano(source, out, copies):
    """Only the collections that a skim reads: ROOT takes many minutes over them all."""
    with uproot.open(source) as small, uproot.recreate(out) as large:
        events = small["Events"].arrays(filter_name=r"/^(Jet_|JetPFCands_|PFCands_|GenPart_|run$|event$|genWeight$)/")
        branches = {name: events[name][np.arange(500) % len(events)] for name in events.fields}
        tree = large.mktree("Events", {name: values.type.content for name, values in branches.items()})
        for _ in range(copies * len(events) // 500):
            tree.extend(branches)


def parquet(source, out, copies):
    pq.write_table(pa.concat_tables([pq.read_table(source)] * copies), out)


def hdf5(source, out, copies):
    with h5py.File(source) as small, h5py.File(out, "w") as large:
        for name in ("jets", "tracks"):
            rows = np.concatenate([small[name][:]] * copies)
            large.create_dataset(name, data=rows, chunks=(100, *rows.shape[1:]), compression="lzf")


def top_reference(_, out, jets):
    rng = np.random.default_rng(0)
    momenta = rng.normal([10, 0, 0], 1, (jets, 200, 3)) * (np.arange(200) < rng.poisson(50, (jets, 1)))[:, :, None]
    vectors = np.concatenate([np.linalg.norm(momenta, axis=2, keepdims=True), momenta], axis=2, dtype=np.float32)
    names = [f"{component}_{number}" for number in range(200) for component in ("E", "PX", "PY", "PZ")]
    frame = pd.DataFrame(vectors.reshape(jets, -1), columns=names).assign(ttv=0, is_signal_new=np.arange(jets) % 2)
    frame.to_hdf(out, key="table", format="table", complib="blosc", complevel=9)


def toy(_, out, events):
    settings = [*shipped.find("process", "ttbar").read_text().splitlines(), "PartonLevel:MPI = off"]
    finish(start_job("jetloom.simulate.toy:simulate", out, settings=settings, events=events, seed=1, detector={}))


# The recipe, how the file is made, from which public file, and the copies of it or else the entries.
CASES = {
    "nanoaod": ("flavour", rewritten, "cms/nanoAOD_2015_CMS_Open_Data_ttbar.root", 300),
    "pfnano": ("flavour", pfnano, "cms/pfnano.root", 500),
    "physlite": ("flavour", copied, "atlas/uproot-issue-951.root", 60),
    "jetclass root": ("large_r", rewritten, "jetclass/JetClassII_example.root", 500),
    "jetclass parquet": ("large_r", parquet, "jetclass/JetClassII_example.parquet", 500),
    "atlas hdf5": ("flavour", hdf5, "ftag/puma_file1.h5", 100),
    "top hdf5": ("large_r", top_reference, None, 50_000),
    "ntuple": ("large_r", rewritten, Path("tests/data/ntuple_mev.root").absolute(), 300),
    "toy": ("flavour", toy, None, 3000),
}


def run(cases=CASES):
    if not {"DELPHES_HOME", "JETLOOM_PUBLIC_DATA"} <= os.environ.keys():
        print("The formats' benchmark needs DELPHES_HOME and JETLOOM_PUBLIC_DATA: skipped.", file=sys.stderr)
        return
    write_json(mapping := WORK / "ntuple.yaml", {"energy": "MeV", "columns": NTUPLE})
    for case in cases:
        recipe, make, source, size = CASES[case]
        if not (path := WORK / f"{case.replace(' ', '_')}{Path(source or 'toy.root').suffix}").exists():
            with whole(path) as scratch:
                make(source and Path(os.environ["JETLOOM_PUBLIC_DATA"], source), scratch, size)
        done = ours([path], recipe, *["--ntuple", mapping] * (case == "ntuple"), repeats=1)
        yield Row(f"skim {case}", done.jets / done.seconds, note=done.note)
