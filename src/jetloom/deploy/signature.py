"""The padded tensors that an exported or served model takes and gives."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from jetloom.errors import JetloomError
from jetloom.ragged import Array

Tensors = dict[str, Array]
JETS, NODES = "n_jets", "n_nodes"


@dataclass(frozen=True)
class Port:
    """`shape` has JETS and NODES for the sizes that vary. `columns` and `units` describe its last axis."""

    name: str
    shape: list[int | str]
    columns: list[str] = field(default_factory=list)
    units: list[str] = field(default_factory=list)
    datatype: str = "FP32"

    @property
    def dtype(self) -> type:
        return np.bool_ if self.datatype == "BOOL" else np.float32

    @property
    def sizes(self) -> list[int]:
        """As KServe and Triton write a shape."""
        return [size if isinstance(size, int) else -1 for size in self.shape]

    def shape_for(self, jets: int, nodes: int) -> tuple[int, ...]:
        return tuple(size if isinstance(size, int) else {JETS: jets, NODES: nodes}[size] for size in self.shape)


@dataclass(frozen=True)
class Signature:
    """The inputs are `nodes` with its `mask`, and `jets`, as far as the model has columns for them."""

    inputs: list[Port]
    outputs: list[Port]

    @classmethod
    def stored(cls, described: dict[str, Any]) -> "Signature":
        return cls(*([Port(**port) for port in described[side]] for side in ("inputs", "outputs")))

    def check(self, tensors: Tensors) -> None:
        """That these inputs have their shapes, at least one jet, and finite values outside the padding."""
        for port in self.inputs:
            if tensors[port.name].ndim != len(port.shape):
                raise JetloomError(f"The input {port.name} must have the shape {port.shape}.")
        jets, nodes = extent(tensors)
        if not jets:
            raise JetloomError("There is no jet in the inputs. Give at least one.")
        for port in self.inputs:
            if (shape := tensors[port.name].shape) != (expected := port.shape_for(jets, nodes)):
                raise JetloomError(f"The input {port.name} has the shape {list(shape)}, and needs {list(expected)}.")
        for port in self.inputs:
            values = tensors[port.name]
            if not np.isfinite(values[tensors["mask"]] if port.name == "nodes" else values).all():
                raise JetloomError(f"The input {port.name} has values that are not finite. Mask or replace them.")


class Runner(Protocol):
    """A model that takes and gives padded tensors. Its outputs are zero in the padding."""

    @property
    def signature(self) -> Signature: ...

    def run(self, tensors: Tensors) -> Tensors: ...


def extent(tensors: Tensors) -> tuple[int, int]:
    """How many jets these inputs have, and how many nodes each is padded to."""
    jets, nodes = tensors["mask"].shape if "mask" in tensors else (len(tensors["jets"]), 0)
    return jets, nodes


def crop(tensors: Tensors, ports: list[Port], first: int, jets: int, nodes: int) -> Tensors:
    """Views of so many jets from the `first`, and of their first `nodes` places."""
    return {port.name: tensors[port.name][first:][tuple(map(slice, port.shape_for(jets, nodes)))] for port in ports}
