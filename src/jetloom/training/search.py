"""Optuna's part in tuning. Each trial's job rebuilds the search from the files of the trials before it.

So no database or lock is shared, an interrupted trial leaves nothing behind, and the order in which jobs happen to
finish does not change the result.
"""

import json
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from jetloom.errors import JetloomError
from jetloom.files import check_stamp, read_json
from jetloom.study.tuning import Dimension, Tune

Record = dict[str, Any]  # number, state, values, losses (one for each epoch), and for a failed trial its error
_ENOUGH_FOR_IMPORTANCE = 5


class Trial:
    """The next trial after the `earlier` ones: `values` to train with, and a verdict after each epoch."""

    def __init__(self, tune: Tune, earlier: list[Record], seed: int) -> None:
        self._trial = _study(tune, earlier, seed).ask(_distributions(tune))
        drawn = self._trial.params
        self.values = {
            name: json.loads(drawn[name]) if each.choices else drawn[name] for name, each in tune.search.items()
        }
        self.losses: list[float] = []

    def is_hopeless(self, loss: float) -> bool:
        """Take the next epoch's validation loss."""
        self.losses.append(loss)
        self._trial.report(min(self.losses), len(self.losses))
        return self._trial.should_prune()


def read_trials(paths: list[Path]) -> list[Record]:
    records = [read_json(path) for path in paths]
    for record, path in zip(records, paths, strict=True):
        check_stamp(record, "trial", path)
    return records


def summary(name: str, tune: Tune, records: list[Record]) -> dict[str, Any]:
    """The `trials`, the number of the `best` finished one and its `values`, and each value's `importance`."""
    if not (finished := [record for record in records if record["state"] == "complete"]):
        first = records[0]
        raise JetloomError(f"Every trial of {name!r} failed. The first, with {first['values']}: {first['error']}")
    best, importance = min(finished, key=lambda record: min(record["losses"])), {}
    if len({min(record["losses"]) for record in finished}) >= _ENOUGH_FOR_IMPORTANCE:
        evaluator = optuna.importance.FanovaImportanceEvaluator(seed=0)
        importance = optuna.importance.get_param_importances(_study(tune, finished, 0), evaluator=evaluator)
    found = {"best": best["number"], "values": best["values"], "importance": importance}
    return found | {"search": tune.model_dump()["search"], "trials": records}


def _study(tune: Tune, records: list[Record], seed: int) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    samplers, pruners = optuna.samplers, optuna.pruners
    study = optuna.create_study(
        sampler=samplers.RandomSampler(seed)
        if tune.sampler == "random"
        else samplers.TPESampler(seed=seed, n_startup_trials=tune.startup),
        pruner=pruners.MedianPruner(tune.startup) if tune.prunes else pruners.NopPruner(),
    )
    study.add_trials([_frozen(tune, record) for record in records])
    return study


def _frozen(tune: Tune, record: Record) -> optuna.trial.FrozenTrial:
    """A failed trial counts as pruned at once, so that the sampler moves away from it; it would ignore a failure."""
    complete, values = record["state"] == "complete", record["values"]
    losses = [] if record["state"] == "failed" else record["losses"]
    return optuna.trial.create_trial(
        state=TrialState.COMPLETE if complete else TrialState.PRUNED,
        value=min(losses) if complete else None,
        params={name: json.dumps(values[name]) if each.choices else values[name] for name, each in tune.search.items()},
        distributions=_distributions(tune),
        intermediate_values={epoch: min(losses[:epoch]) for epoch in range(1, len(losses) + 1)},
    )


def _distributions(tune: Tune) -> dict[str, BaseDistribution]:
    return {name: _distribution(dimension) for name, dimension in tune.search.items()}


def _distribution(dimension: Dimension) -> BaseDistribution:
    if dimension.choices:  # as text, since Optuna's choices cannot be lists
        return CategoricalDistribution([json.dumps(choice) for choice in dimension.choices])
    assert dimension.low is not None
    assert dimension.high is not None
    if dimension.whole:
        return IntDistribution(int(dimension.low), int(dimension.high), dimension.log, int(dimension.step or 1))
    return FloatDistribution(dimension.low, dimension.high, dimension.log, dimension.step)
