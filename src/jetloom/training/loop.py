"""The training loop: a warm-up and cosine schedule, validation after each epoch, and early stopping."""

import math
import time
from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict, dataclass, field

import numpy as np
import torch
from torch import Tensor

from jetloom.errors import JetloomError
from jetloom.study.models import Training
from jetloom.training.checkpoint import Checkpoint, Checkpoints
from jetloom.training.loader import Loader
from jetloom.training.progress import Progress
from jetloom.training.step import Steps

WARM_UP, FINAL_RATE = 0.03, 0.02  # as fractions of the run and of the peak rate


def schedule(done: float) -> float:
    """The learning rate as a fraction of its peak, when the fraction `done` of the run is.

    >>> [round(schedule(done), 2) for done in (0.015, 0.03, 1)]
    [0.5, 1.0, 0.02]
    """
    if done < WARM_UP:
        return done / WARM_UP
    return FINAL_RATE + (1 - FINAL_RATE) * (1 + math.cos(math.pi * (done - WARM_UP) / (1 - WARM_UP))) / 2


@dataclass
class _Place:
    """How far a training has come. `batches`, `seen` and `seconds` count within the epoch."""

    history: list[dict[str, float]] = field(default_factory=list)
    batches: int = 0
    seen: int = 0
    seconds: float = 0.0

    @property
    def epoch(self) -> int:
        return len(self.history) + 1

    @property
    def epochs_since_best(self) -> int:
        losses = [row["validation_loss"] for row in self.history]
        return len(losses) - 1 - losses.index(min(losses)) if losses else 0


class _State:
    """All that changes in a training, as a checkpoint holds it."""

    def __init__(self, steps: Steps, device: torch.device, checkpoints: Checkpoints) -> None:
        self._steps, self._checkpoints = steps, checkpoints
        self.nothing = torch.zeros(1 + len(steps.tasks), dtype=torch.float64, device=device)
        self.place, self.sums, self.best = _Place(), self.nothing, dict[str, Tensor]()
        if stored := checkpoints.resume():
            steps.restore(stored.tensors)
            self.place, self.best = _Place(**stored.place), stored.tensors.get("best", {})
            self.sums = stored.tensors["loop"]["sums"][steps.group.rank].to(device)

    def save(self) -> None:
        own = {"best": self.best, "loop": {"sums": self._steps.group.each(self.sums)}}
        self._checkpoints.save(Checkpoint(self._steps.state() | own, asdict(self.place)))


def fit(
    steps: Steps,
    train: Loader,
    validation: Loader,
    settings: Training,
    seed: int,
    progress: Progress | None,
    after_epoch: Callable[[dict[str, float], bool], None],
    checkpoints: Checkpoints,
) -> list[dict[str, float]]:
    """Train, and leave the tagger with the weights of its lowest validation loss. Returns one row for each epoch.

    `after_epoch` gets each row, and whether its epoch has just ended or is from before the checkpoint.
    """
    per_epoch, state = len(train.blocks), _State(steps, train.device, checkpoints)
    if progress:
        progress.begin(state.place.epoch, state.place.seen, per_epoch)
    for row in state.place.history:
        after_epoch(row, False)
    while (place := state.place).epoch <= settings.epochs and place.epochs_since_best < settings.patience:
        epoch, start = place.epoch, time.perf_counter() - place.seconds
        before, label = (epoch - 1) * per_epoch, f"{epoch}/{settings.epochs}"
        for packed in train.batches(np.random.default_rng([seed, epoch]), skip=place.batches):
            place.batches, place.seen = place.batches + 1, place.seen + packed.step_jets
            state.sums = state.sums + steps.train(packed, _rate(settings, before + place.seen, per_epoch))
            if checkpoints.due():
                _named("train", steps, steps.group.total(state.sums), epoch)  # a run that diverged is not saved
                place.seconds = time.perf_counter() - start
                state.save()
            if progress and progress.due:
                means = _named("train", steps, state.sums * steps.group.size / place.seen, epoch)
                progress.show(label, before + place.seen, means)
        row = _named("train", steps, steps.group.total(state.sums) / place.seen, epoch)
        sums = sum(map(steps.validate, validation.batches()), state.nothing)
        row |= _named("validation", steps, steps.group.total(sums) / len(validation.blocks), epoch)
        row["learning_rate"] = _rate(settings, before + place.seen, per_epoch)
        row["jets_per_second"] = per_epoch / (time.perf_counter() - start)
        if progress:
            progress.show(label, before + place.seen, row)
        state.place, state.sums = _Place([*place.history, {"epoch": epoch} | row]), state.nothing
        after_epoch(state.place.history[-1], True)
        if not state.place.epochs_since_best:
            state.best = deepcopy(steps.tagger.state_dict())
    state.save()  # a later phase, if it is interrupted, starts from here
    steps.tagger.load_state_dict(state.best)
    return state.place.history


def _rate(settings: Training, jets: int, per_epoch: int) -> float:
    return settings.learning_rate * schedule(jets / (settings.epochs * per_epoch))


def _named(split: str, steps: Steps, means: Tensor, epoch: int) -> dict[str, float]:
    """The only place where the loop waits for the device's results."""
    total, *own = means.tolist()
    if not math.isfinite(total):
        raise JetloomError(
            f"The {split} loss became {total} in epoch {epoch}. Lower `learning_rate`; in a model of your own, look "
            "for a division by zero or the logarithm of zero."
        )
    return {f"{split}_loss": total} | {
        f"{split}_{task}_loss": loss for task, loss in zip(steps.tasks, own, strict=True)
    }
