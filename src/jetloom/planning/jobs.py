"""Jobs, each a call of one function, in a folder named by its fingerprint."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from jetloom.files import write_text
from jetloom.planning.code import Code
from jetloom.planning.paths import state_of


@dataclass(frozen=True)
class Stage:
    """`function` is `module:name`. Its `out` is the job's folder, or its file there if the stage has a `single` one."""

    function: str
    files: tuple[str, ...]
    single: bool = False


STAGES = {
    "simulate": Stage("jetloom.simulate.toy:simulate", ("events.root",), single=True),
    "delphes": Stage("jetloom.simulate.delphes:simulate", ("events.root",), single=True),
    "skim": Stage("jetloom.graphs.skim:skim", ("skim.parquet",), single=True),
    "cache": Stage("jetloom.graphs.cache:build_cache", ("train.parquet", "validation.parquet", "test.parquet")),
    "train": Stage("jetloom.training.train:train", ("model.json", "weights.safetensors", "examples.safetensors")),
    "trial": Stage("jetloom.training.trial:run_trial", ("trial.json",)),
    "predict": Stage("jetloom.deploy.predict:predict", ("validation.parquet", "test.parquet")),
    "join": Stage("jetloom.graphs.scores:join", ("validation.parquet", "test.parquet")),
    "evaluate": Stage("jetloom.evaluation.evaluate:evaluate", ("results.json",), single=True),
    "plot": Stage("jetloom.report.plots:plot", ("figures",), single=True),
    "report": Stage("jetloom.report.publish:publish", ()),
    "onnx": Stage("jetloom.deploy.export:export_job", ("model.onnx", "model.reference.npz")),
    "export": Stage("jetloom.deploy.published:publish", ()),
}


@dataclass(frozen=True)
class Job:
    """`inputs` are other jobs' outputs. Users' files are in the fingerprint alone: Snakemake cannot see URLs, takes
    braces for wildcards, and leaves a name's quotes to a cluster's shell."""

    stage: str
    key: str
    title: str
    folder: Path
    call: dict[str, Any]
    inputs: list[str]

    @property
    def threads(self) -> int:
        return int(self.call["threads"])

    @property
    def outputs(self) -> list[str]:
        return [str(self.folder / name) for name in STAGES[self.stage].files]

    @property
    def out(self) -> Path:
        return Path(self.outputs[0]) if STAGES[self.stage].single else self.folder


@dataclass
class Jobs:
    """A study's jobs, by stage and key. `results` is the study's folder."""

    results: Path
    by_key: dict[tuple[str, str], Job] = field(default_factory=dict)
    code: Code = field(default_factory=Code)

    def add(
        self,
        stage: str,
        title: str,
        arguments: dict[str, Any],
        after: Iterable[Job] = (),
        files: Iterable[str] = (),
        also: Any = None,
        threads: int = 1,
        processes: int = 1,
        function: str | None = None,
        modules: Iterable[tuple[str, str | None]] = (),
    ) -> Job:
        """The fingerprint covers the `arguments`, the jobs it comes `after`, the sizes and times of the users' `files`,
        `also`, and the code of the `function` (by default the stage's) and of the `modules` that it loads by name,
        each with the folder of one that is not installed."""
        function, arguments = function or STAGES[stage].function, to_jsonable_python(arguments)
        sources = [(function.partition(":")[0], None), *modules]
        code = [self.code.digest(*module) for module in sources]
        upstream = [path for job in after for path in job.outputs]
        state = {path: state_of(path) for path in files}
        identity = [function, arguments, code, upstream, state, also]
        slug = re.sub(r"[^A-Za-z0-9]+", "_", title)[:40].strip("_") or stage
        key = f"{slug}-{hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12]}"
        folder = self.results / "work" / stage / key
        call = {"function": function, "arguments": arguments, "folder": str(folder), "inputs": upstream}
        call |= {"processes": processes, "threads": threads, "files_mb": sum(size for size, _ in state.values()) / 1e6}
        call["code"] = [[*module, digest] for module, digest in zip(sources, code, strict=True)]
        job = Job(stage, key, title, folder, call, upstream)
        arguments["out"] = str(job.out if STAGES[stage].files else self.results)
        return self.by_key.setdefault((stage, key), job)

    def call_file(self, job: Job) -> str:
        """Write the file that `jetloom job` runs `job` from."""
        path, text = call_path(self.results, job.stage, job.key), json.dumps(job.call, indent=1)
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            write_text(path, text)
        return str(path)


def call_path(results: Path, stage: str, key: str) -> Path:
    return results / "work" / "calls" / f"{stage}-{key}.json"
