"""Quality on simulated jets, for the same jets and steps, with 3 seeds: the peer, and ours in each precision."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import yaml
from sklearn.metrics import roc_auc_score

from benchmarks.common import WORK, Row, finish, start_job
from benchmarks.peer import DEVICE, GPU, Peer
from jetloom.deploy.predict import probabilities
from jetloom.files import read_json
from jetloom.graphs.store import Stored
from jetloom.planning.plan import plan_study
from jetloom.study.load import load_study
from jetloom.training.blocks import Blocks
from jetloom.training.saved import load

SEEDS, VARIANTS = (1, 2, 3), ["bf16", "fp32"] if GPU else ["fp32"]


def _sample(process, events, jobs):
    settings = ["PartonLevel:MPI = off"]
    events, jobs = (events, jobs) if GPU else (events // 40, 1)
    return {"simulate": {"process": process, "events": events, "events_per_job": events // jobs, "settings": settings}}


STUDIES = {
    "gn2": {
        "samples": {"ttbar": _sample("ttbar", 128_000, 16)},
        "classes": {name: f"HadronConeExclTruthLabelID == {code}" for name, code in (("b", 5), ("c", 4), ("light", 0))},
        "training": {
            "epochs": 3 if GPU else 1,
            "batch_size": 1000 if GPU else 50,
            "learning_rate": 5e-4,
            "weights": "none",
        },
    },
    "particlenet": {
        "samples": {"hh": _sample("hh", 28_000, 8), "dijets": _sample("dijets", 28_000, 8)},
        "graphs": {"recipe": "large_r", "select": "400 < pt < 800 and abs(eta) < 2", "parts": {"limit": 128}}
        | ({} if GPU else {"split": {"validation": 0.4, "test": 0.01}}),
        "classes": {
            "higgs": {"select": "GhostHBosonsCount == 1", "samples": "hh"},
            "qcd": {"select": "GhostHBosonsCount == 0", "samples": "dijets"},
        },
        "training": {
            "epochs": 4 if GPU else 2,
            "batch_size": 512 if GPU else 16,
            "learning_rate": 3e-3,
            "weights": "none",
        },
    },
}


def prepared(model):
    """Simulate, skim and cache; returns the cache, blueprint and settings of the model's training."""
    path = WORK / f"quality_{model}.yaml"
    path.write_text(yaml.safe_dump(STUDIES[model] | {"models": {model: {"architecture": model}}}, sort_keys=False))
    jobs = plan_study(load_study([path])).jobs

    def call(job):
        if not job.out.exists():
            subprocess.run(
                [sys.executable, "-m", "jetloom", "job", jobs.call_file(job)], check=True, stdout=subprocess.DEVNULL
            )

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for stage in ("simulate", "skim", "cache"):
            list(pool.map(call, [job for job in jobs.by_key.values() if job.stage == stage]))
    arguments = next(job for job in jobs.by_key.values() if job.stage == "train").call["arguments"]
    return {key: arguments[key] for key in ("cache", "blueprint", "settings")}


def trained(model, task):
    """Each variant's probabilities by seed, and the seconds of the first seed, which runs alone."""

    def ours(variant, seed):
        settings = task["settings"] | ({"compile": True} if variant == "bf16" else {"precision": "fp32"})
        out = WORK / f"quality-{model}-{variant}-{seed}"
        return start_job("jetloom.training.train:train", out, name=model, seed=seed, **task | {"settings": settings})

    mode = "allocator" if not GPU else "flash" if model == "gn2" else "eager"
    peers = [
        Peer(model=model, mode=mode, seed=seed, out=WORK / f"quality-{model}-peer-{seed}.npy", **task) for seed in SEEDS
    ]
    others = [run for run in product(VARIANTS, SEEDS) if run != (VARIANTS[0], SEEDS[0])]
    if GPU:  # these are not timed, so they share it; a CPU's threads would spin on each other
        for peer in peers[1:]:
            peer.go()
        finish(*[ours(*run) for run in others])
    for run in () if GPU else others:
        finish(ours(*run))
    for peer in peers[1:]:
        (peer if GPU else peer.go()).result()
    finish(ours(VARIANTS[0], SEEDS[0]))
    peers[0].go()
    about = read_json(WORK / f"quality-{model}-{VARIANTS[0]}-{SEEDS[0]}" / "model.json")
    seconds = sum(about["jets"] / row["jets_per_second"] for row in about["history"]), peers[0].result()["seconds"]

    stored = Stored(Path(task["cache"], "validation.parquet"), "cache")
    found = {"peer": [np.load(peer.task["out"]) for peer in peers]}
    for variant in VARIANTS:
        models = [load(WORK / f"quality-{model}-{variant}-{seed}") for seed in SEEDS]
        found[variant] = [probabilities(tagger, Blocks(stored, plan.columns, 4), DEVICE) for tagger, plan in models]
    return found, stored.read(["label"])["label"], seconds, about["jets"]


def figures(scores, label, efficiency):
    """The loss, and the AUC and surviving background of the first class against the last."""
    signal, background = label == 0, label == label.max()
    ratio, used = scores[:, 0] / scores[:, -1], signal | background
    survivors = np.sum(ratio[background] >= np.quantile(ratio[signal], 1 - efficiency))
    return -np.log(scores[np.arange(len(label)), label]).mean(), roc_auc_score(signal[used], ratio[used]), survivors


def run(models=tuple(STUDIES)):
    for model in models:
        found, label, seconds, jets = trained(model, prepared(model))
        points = [
            point
            for point in (0.3, 0.5, 0.6, 0.7, 0.77, 0.85, 0.95, 0.99)
            if figures(found["fp32"][0], label, point)[2] >= 25
        ]
        measured = {
            variant: np.array([figures(each, label, points[0]) for each in seeds]) for variant, seeds in found.items()
        }
        for column, name in enumerate(("validation loss", "AUC", f"rejection at {points[0]:.0%}")):
            values = {
                v: m[:, column] if column < 2 else np.sum(label == label.max()) / m[:, 2] for v, m in measured.items()
            }
            note = "; ".join(f"{variant} {own.mean():.5g} +- {own.std(ddof=1):.2g}" for variant, own in values.items())
            yield Row(f"quality {model} {name}", values[VARIANTS[0]].mean(), values["peer"].mean(), "", note)
        yield Row(f"quality {model} time", *seconds, "s", f"{jets} training and {len(label)} validation jets")
