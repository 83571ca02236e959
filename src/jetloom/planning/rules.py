"""The plan as Snakemake's rules ask for it."""

import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from jetloom import shipped
from jetloom.errors import JetloomError
from jetloom.planning.jobs import STAGES, Job
from jetloom.planning.plan import plan_study
from jetloom.study.load import load_study

_FromWildcards = Callable[[Any], Any]


class Rules:
    """Every rule but the report has one wildcard, `key`: a job's name and fingerprint."""

    def __init__(self, configfiles: Sequence[str | Path], overrides: Mapping[str, Any]) -> None:
        try:
            loaded = load_study([Path(path) for path in configfiles] or [shipped.find("study", "demo", ())], overrides)
            self.plan = plan_study(loaded)
        except JetloomError as error:
            # Snakemake would bury the message in a traceback.
            print(f"Error: {error}", file=sys.stderr)
            raise SystemExit(1) from error
        self.results = str(self.plan.jobs.results)

    def _job(self, stage: str, wildcards: Any) -> Job:
        return self.plan.report if stage == "report" else self.plan.jobs.by_key[stage, wildcards.key]

    def inputs(self, stage: str) -> _FromWildcards:
        return lambda wildcards: self._job(stage, wildcards).inputs

    def threads(self, stage: str) -> _FromWildcards:
        return lambda wildcards: self._job(stage, wildcards).threads

    def outputs(self, stage: str) -> list[str]:
        return [f"{self.results}/work/{stage}/{{key}}/{name}" for name in STAGES[stage].files]

    def call(self, stage: str) -> _FromWildcards:
        return lambda wildcards: self.plan.jobs.call_file(self._job(stage, wildcards))

    def log(self, stage: str) -> str:
        return f"{self.results}/logs/{self._name(stage)}.log"

    def benchmark(self, stage: str) -> str:
        return f"{self.results}/benchmarks/{self._name(stage)}.tsv"

    @staticmethod
    def _name(stage: str) -> str:
        return stage if stage == "report" else f"{stage}/{{key}}"


def growing(base: int, per_input_mb: float = 0, most: float = 1e6) -> Callable[..., int]:
    """A resource that follows the inputs' size up to `most`, and grows with each attempt."""
    return lambda wildcards, input, attempt: attempt * int(min(base + per_input_mb * input.size_mb, most))
