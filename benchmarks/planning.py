"""From the command to the list of jobs, for the demo's models on 10,000 input files."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import yaml

from benchmarks.common import WORK, Row
from jetloom import shipped

FILES = 10_000


def run():
    folder = WORK / "planning"
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "data").mkdir(parents=True)
    first = shutil.copy(shipped.ROOT / "tests" / "data" / "ttbar_stock_atlas.root", folder)
    for number in range(FILES):
        (folder / "data" / f"{number}.root").hardlink_to(first)
    study = yaml.safe_load(shipped.find("study", "demo").read_text()) | {"samples": {"ttbar": {"files": "data/*.root"}}}
    (folder / "many.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    for profile in ("local", "slurm"):
        shutil.rmtree(folder / "results", ignore_errors=True)
        flags = ["--profile", Path(shipped.ROOT, "profiles", profile), "--dry-run"]
        start = time.perf_counter()
        command = [sys.executable, "-m", "jetloom", "run", "many.yaml", *flags]
        said = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
        assert f" {FILES}\n" in said
        yield Row(f"planning {FILES:,} files, {profile} profile", time.perf_counter() - start, unit="s")
    shutil.rmtree(folder)
