"""A folder with the demo at smoke size and one model, in which to run `jetloom run` and to disturb it."""

import hashlib
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import yaml

from jetloom import shipped

HERE = Path(__file__).parent
STAGES = ["simulate", "skim", "cache", "train", "predict", "evaluate", "plot"]
SAMPLE = """tt <b> "é" l'a $(x)"""
POLLING = {
    "slurm": ["--seconds-between-status-checks=1", "--slurm-init-seconds-before-status-checks=1"],
    "htcondor": ["--seconds-between-status-checks=1"],
}


def eventually(find, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, f"{find} found nothing in {seconds} s"
        time.sleep(0.2)
    return found


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class Project:
    def __init__(self, folder):
        self.folder, self.results = folder, folder / "results" / "demo"
        self.study = yaml.safe_load(shipped.find("study", "demo").read_text())
        self.study["samples"] = {SAMPLE: self.study["samples"]["ttbar"]}
        self.study["models"] = {"net": {"architecture": "stalling:Net", "learning_rate": 2e-3}}
        self._started = []
        shutil.copytree(shipped.ROOT / "profiles", folder / "profiles", dirs_exist_ok=True)

    def take_from(self, other, before):
        """Copy the other's outputs of the stages `before` this one. The model `kinematics` counts as before `train`."""
        for stage in STAGES[: STAGES.index(before)]:
            shutil.copytree(other.results / "work" / stage, self.results / "work" / stage)
        for folder in other.results.glob("work/train/kinematics-*") if before == "train" else ():
            shutil.copytree(folder, self.results / "work" / "train" / folder.name)

    def edit_profile(self, profile, old, new):
        path = self.folder / "profiles" / profile / "config.yaml"
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def start(self, *flags, profile=None, size="smoke", **environment):
        (self.folder / "demo.yaml").write_text(yaml.safe_dump(self.study, sort_keys=False))
        where = ["--profile", f"profiles/{profile}", *POLLING[profile]] if profile else ["--cores", "1"]
        plugin = ["/srv/tools/plugin"] if profile == "htcondor" else []
        path = os.pathsep.join([os.environ["PYTHONPATH"], str(HERE / "faults"), *plugin])
        with (self.folder / "said.txt").open("w") as said:
            process = subprocess.Popen(
                ["jetloom", "run", "demo.yaml", "--size", size, *where, *flags],
                cwd=self.folder,
                env=os.environ | {"PYTHONPATH": path} | environment,
                stdout=said,
                stderr=said,
                start_new_session=True,
            )
        self._started.append(process)
        return process

    def finish(self, process, succeeds=True):
        """What the run said."""
        try:
            process.wait(600)
        finally:
            said = (self.folder / "said.txt").read_text()
            print(said, self.scheduler_logs())  # pytest shows it if the test fails
        assert (process.returncode == 0) == succeeds
        return said

    def run(self, *flags, succeeds=True, **options):
        return self.finish(self.start(*flags, **options), succeeds)

    def start_until_training_stalls(self, **options):
        (self.folder / "stall").touch()
        process = self.start("--until", "train", **options)
        eventually(lambda: (self.folder / "stalled").exists() or process.poll() is not None)
        assert process.poll() is None, self.finish(process)
        return process

    def kill(self):
        for process in self._started:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def log(self, stage, name=""):
        return "".join(path.read_text() for path in self.results.glob(f"logs/{stage}/{name}*.log"))

    def scheduler_logs(self):
        paths = [*self.folder.glob(".snakemake/slurm_logs/**/*.log"), *self.folder.glob(".snakemake/htcondor/*/*.err")]
        return "".join(path.read_text()[-2000:] for path in paths)

    def digests(self, stage):
        """Of the stage's tables or weights, by job and name."""
        paths = sorted(self.results.glob(f"work/{stage}/*/{'weights.*' if stage == 'train' else '*.parquet'}"))
        assert paths
        return {f"{path.parent.name}/{path.name}": hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}

    def slurm_jobs(self):
        """This project's submissions, in order."""
        fields = {"id": "%i", "what": "%k", "state": "%T", "memory": "%m", "time": "%l", "cpus": "%C", "in": "%Z"}
        lines = output_of("squeue", "--noheader", "--states=all", "--sort=i", f"--format={'|'.join(fields.values())}")
        jobs = [dict(zip(fields, line.split("|"), strict=True)) for line in lines.splitlines()]
        return [job for job in jobs if job["in"] == str(self.folder)]

    def htcondor_jobs(self):
        """This project's submissions, in order, once they have all left the queue."""
        own = ["-constraint", f'Iwd == "{self.folder}"', "-autoformat"]
        eventually(lambda: not output_of("condor_q", *own, "ClusterId"))
        fields = ["ClusterId", "JobBatchName", "RequestMemory", "AllowedExecuteDuration", "RequestGPUs"]
        lines = output_of("condor_history", *own, *fields)
        jobs = [dict(zip(fields, line.split(), strict=True)) for line in lines.splitlines()]
        return sorted(jobs, key=lambda job: int(job["ClusterId"]))
