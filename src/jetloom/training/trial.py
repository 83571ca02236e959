"""The jobs of tuning: one trial, and the full training with the best trial's values.

`training` holds the arguments of `train`, as a job's call has them.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

from pydantic import validate_call

from jetloom.errors import JetloomError
from jetloom.files import stamp, write_json
from jetloom.study.tuning import Tune, divided
from jetloom.training.saved import Blueprint
from jetloom.training.search import Trial, read_trials, summary
from jetloom.training.train import train

RECORD = "trial.json"


class _PrunedError(Exception):
    pass


def run_trial(out: Path, tune: Tune, earlier: list[Path], number: int, **training: Any) -> None:
    """Write the trial's RECORD in `out`, beside its model if it is trained to the end."""
    trial = Trial(tune, read_trials([folder / RECORD for folder in earlier]), training["seed"] % 2**32)
    training, outcome = _with(trial.values, training), {"state": "complete"}
    print(f"{training['name']}  {trial.values}", file=sys.stderr)
    try:
        last_phase = [*Blueprint(**training["blueprint"]).build().network.phases][-1]

        def after_epoch(row: dict[str, Any]) -> None:
            if row["phase"] == last_phase and trial.is_hopeless(_objective(row, tune.objective)):
                raise _PrunedError

        validate_call(train)(out=out, after_epoch=after_epoch, **training)
        if not trial.losses:
            raise JetloomError("The model has no parameters to train. Remove `tune`.")
    except _PrunedError:
        outcome = {"state": "pruned"}
    except JetloomError as error:  # such as a loss that diverges, or options that do not go together
        if tune.evaluate:
            raise JetloomError(f"With {trial.values}: {error} Narrow the search, or remove `evaluate`.") from error
        print(f"{training['name']} failed: {error}", file=sys.stderr)
        outcome = {"state": "failed", "error": str(error)}
    shutil.rmtree(out / "checkpoints", ignore_errors=True)  # of a trial that did not reach its end
    write_json(
        out / RECORD, stamp("trial") | {"number": number, "values": trial.values, "losses": trial.losses} | outcome
    )


def train_best(tune: Tune, trials: list[Path], **training: Any) -> None:
    """The search goes into the model's description, as `tuning`."""
    found = summary(training["name"], tune, read_trials([folder / RECORD for folder in trials]))
    validate_call(train)(notes={"tuning": found}, **_with(found["values"], training))


def _with(values: dict[str, Any], training: dict[str, Any]) -> dict[str, Any]:
    (settings, options), blueprint = divided(values), training["blueprint"]
    blueprint = blueprint | {"options": blueprint["options"] | options}
    return training | {"settings": training["settings"] | settings, "blueprint": blueprint}


def _objective(row: dict[str, Any], task: str | None) -> float:
    """By default a classifier's own loss: its total would fall with the weight of an auxiliary task."""
    key = f"validation_{task or 'jet'}_loss"
    if task and key not in row:
        tasks = [name[len("train_") : -len("_loss")] for name in row if name.startswith("train_")]
        raise JetloomError(
            f"The network has no task {task!r}. Choose `objective` from: {', '.join(filter(None, tasks))}."
        )
    return float(row.get(key, row["validation_loss"]))
