"""The dense layers that end a classifier, and a classifier without the last of them."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from torch import nn

from jetloom.nn.dropout import Dropout
from jetloom.nn.layers import head, linear

_MARK = 1009  # more classes than a study may have, and as a prime no layer's width either


def dense_head(inputs: int, hidden: Sequence[int], classes: int, dropout: float) -> nn.Sequential:
    """Linear, ReLU and dropout for each of `hidden`, then the logits."""
    sizes = [inputs, *hidden]
    layers = [layer for a, b in pairwise(sizes) for layer in (linear(a, b), nn.ReLU(), Dropout(dropout))]
    return nn.Sequential(*layers, *head(sizes[-1], [classes]))


def headless(make: Callable[[int], nn.Module]) -> tuple[nn.Module, int]:
    """The network `make(classes)` with its last hidden layer in place of its logits, and that layer's width.

    The layer that gives the logits is told by its size, so any architecture will do, and none has to name it.
    """
    network = make(_MARK)
    last = [
        (name, layer)
        for name, layer in (network.named_modules() if isinstance(network, nn.Module) else ())
        if isinstance(layer, nn.Linear) and layer.out_features == _MARK
    ]
    if len(last) != 1:
        raise ValueError(
            "to be `bayesian` or a member, it must end in one torch.nn.Linear with an output for each class"
        )
    name, layer = last[0]
    network.set_submodule(name, nn.Identity())
    return network, layer.in_features
