"""The losses of the tasks."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional

from jetloom.nn import Batch, Outputs
from jetloom.nn.segments import full_precision
from jetloom.physics.origins import Origin


class Task(nn.Module):
    """A loss for each jet, node or pair, and the weight of each."""

    def weights(self, batch: Batch) -> Tensor:
        raise NotImplementedError

    def losses(self, logits: Tensor, batch: Batch) -> Tensor:
        raise NotImplementedError

    def fit(self, batches: list[Batch]) -> None:
        """Take what the task needs to know from some training batches."""


class JetClass(Task):
    def weights(self, batch: Batch) -> Tensor:
        return batch.weight

    def losses(self, logits: Tensor, batch: Batch) -> Tensor:
        return functional.cross_entropy(logits, batch.label.long(), reduction="none")


class TrackOrigin(Task):
    """Cross-entropy, with each origin weighted by its inverse frequency, up to 100 times the commonest's weight."""

    origin_weights: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("origin_weights", torch.ones(len(Origin)))

    def fit(self, batches: list[Batch]) -> None:
        origins = torch.cat([batch.origin for batch in batches])
        counts = origins[origins >= 0].bincount(minlength=len(Origin)).clamp(min=1)
        self.origin_weights.copy_((counts.max() / counts).clamp(max=100))

    def weights(self, batch: Batch) -> Tensor:
        return batch.weight[batch.jet_of_node] * self.origin_weights[batch.origin.clamp(min=0)] * (batch.origin >= 0)

    def losses(self, logits: Tensor, batch: Batch) -> Tensor:
        return functional.cross_entropy(logits, batch.origin.clamp(min=0).long(), reduction="none")


class SharedVertex(Task):
    """Binary cross-entropy over pairs of different tracks; those of two heavy-flavour tracks count twice."""

    def weights(self, batch: Batch) -> Tensor:
        i, j = batch.receiver, batch.sender
        heavy = (batch.origin >= int(Origin.FromB)) & (batch.origin <= int(Origin.FromC))
        counted = batch.pair_mask & (i != j) & (batch.origin[i] >= 0) & (batch.origin[j] >= 0)
        return batch.weight[batch.jet_of_node][i] * counted * (1 + (heavy[i] & heavy[j]))

    def losses(self, logits: Tensor, batch: Batch) -> Tensor:
        vertex = batch.vertex[batch.receiver]
        shared = (vertex == batch.vertex[batch.sender]) & (vertex >= 0)
        shared &= (batch.origin[batch.receiver] > int(Origin.Fake)) & (batch.origin[batch.sender] > int(Origin.Fake))
        return functional.binary_cross_entropy_with_logits(logits, shared.to(logits.dtype), reduction="none")


class NodeClass(TrackOrigin):
    """Plain cross-entropy, so that the probabilities are calibrated."""

    def fit(self, batches: list[Batch]) -> None:
        pass


class OwnLoss(JetClass):
    """One that the network computes itself, for each jet."""

    def losses(self, logits: Tensor, batch: Batch) -> Tensor:
        return torch.where(batch.jet_mask, logits, 0)


TASKS: dict[str, type[Task]] = {"jet": JetClass, "origin": TrackOrigin, "vertex": SharedVertex, "node": NodeClass}


class Objective(nn.Module):
    """Each task's weighted sum of losses, in units of the weight that an average training jet gives that task.

    Divided by a number of jets, that is the task's mean loss. Because the unit is fixed, a jet's gradient is the same
    in any batch: a full one, a last short one, or one of several devices'.
    """

    factors: Tensor
    weight_per_jet: Tensor

    def __init__(self, task_weights: dict[str, float], examples: Iterable[Batch]) -> None:
        super().__init__()
        batches = list(examples)
        n_jets = sum(int(batch.jet_mask.sum()) for batch in batches)
        self.names: list[str] = []
        self.tasks, totals = nn.ModuleList(), []
        for name in task_weights:
            task = TASKS.get(name, OwnLoss)()
            task.fit(batches)
            if total := sum(float(task.weights(batch).sum()) for batch in batches):  # else the files lack its labels
                self.names.append(name)
                self.tasks.append(task)
                totals.append(total)
        self.register_buffer("factors", torch.tensor([task_weights[name] for name in self.names]))
        self.register_buffer("weight_per_jet", torch.tensor(totals) / n_jets)

    def forward(self, outputs: Outputs, batch: Batch) -> Tensor:
        """[1 + tasks]: the total, then each task's own."""
        tasks: list[Task] = list(self.tasks)  # type: ignore[arg-type]
        sums = [
            (task.losses(full_precision(outputs[name]), batch) * task.weights(batch)).sum()
            for name, task in zip(self.names, tasks, strict=True)
        ]
        losses = torch.stack(sums) / self.weight_per_jet
        return torch.cat([(losses * self.factors).sum()[None], losses])
