"""The training loop: a warm-up and cosine schedule, validation after each epoch, and early stopping."""

import math
import time
from collections.abc import Callable
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor

from jetloom.errors import JetloomError
from jetloom.study.models import Training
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


def fit(
    steps: Steps,
    train: Loader,
    validation: Loader,
    settings: Training,
    seed: int,
    progress: Progress | None,
    after_epoch: Callable[[dict[str, float]], None],
) -> list[dict[str, float]]:
    """Train, and leave the tagger with the weights of its lowest validation loss. Returns one row for each epoch."""
    per_epoch, history = len(train.blocks), list[dict[str, float]]()
    best, best_epoch, best_state = math.inf, 0, steps.tagger.state_dict()
    for epoch in range(1, settings.epochs + 1):
        start, before, label = time.perf_counter(), (epoch - 1) * per_epoch, f"{epoch}/{settings.epochs}"
        nothing = torch.zeros(1 + len(steps.tasks), dtype=torch.float64, device=train.device)
        sums, seen, rate = nothing, 0, 0.0
        for packed in train.batches(np.random.default_rng([seed, epoch])):
            seen += packed.step_jets
            rate = settings.learning_rate * schedule((before + seen) / (settings.epochs * per_epoch))
            sums = sums + steps.train(packed, rate)
            if progress and progress.due:
                progress.show(label, before + seen, _named("train", steps, sums * steps.group.size / seen, epoch))
        row = _named("train", steps, steps.group.total(sums) / seen, epoch)
        sums = sum(map(steps.validate, validation.batches()), nothing)
        row |= _named("validation", steps, steps.group.total(sums) / len(validation.blocks), epoch)
        row |= {"learning_rate": rate, "jets_per_second": per_epoch / (time.perf_counter() - start)}
        history.append({"epoch": epoch} | row)
        if progress:
            progress.show(label, before + seen, row)
        after_epoch(history[-1])

        if row["validation_loss"] < best:
            best, best_epoch, best_state = row["validation_loss"], epoch, deepcopy(steps.tagger.state_dict())
        elif epoch - best_epoch >= settings.patience:
            break
    steps.tagger.load_state_dict(best_state)
    return history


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
