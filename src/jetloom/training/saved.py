"""A trained model on disk: `model.json` says what it is, and `weights.safetensors` holds its numbers."""

import pkgutil
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from safetensors.torch import load_model, save_model
from torch import nn

from jetloom.errors import JetloomError
from jetloom.files import check_stamp, read_json, stamp, whole, write_json
from jetloom.nn import Network
from jetloom.nn.tagger import Tagger
from jetloom.table import node_kind


@dataclass(frozen=True)
class Blueprint:
    """`architecture` is `module:Class`; `import_from` is the folder of a module that is not installed.

    `wrappers` go round the network in order, each as `module:Class` with its options.
    """

    architecture: str
    options: dict[str, Any]
    inputs: list[str]
    classes: list[str]
    import_from: str | None = None
    geometry: list[str] = field(default_factory=list)
    wrappers: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        """What the tagger's batches hold."""
        return [*self.inputs, *self.geometry]

    def build(self) -> Tagger:
        if self.import_from and self.import_from not in sys.path:
            sys.path.insert(0, self.import_from)
        node_features = sum(node_kind(name) is not None for name in self.inputs)
        sizes = node_features, len(self.inputs) - node_features
        make = pkgutil.resolve_name(self.architecture)
        try:
            network = make(*sizes, len(self.classes), **self.options)
        except (TypeError, ValueError) as error:
            raise JetloomError(
                f"{self.architecture} cannot be made as Class(node_features, jet_features, classes, **options) with "
                f"the options {self.options}: {error}"
            ) from error
        if not isinstance(network, nn.Module):
            raise JetloomError(f"{self.architecture} does not give a torch.nn.Module. Derive it from one.")
        if not isinstance(network, Network):
            from jetloom.nn.external import External  # torch_geometric takes seconds to load

            network = External(network, len(self.classes))
        for wrapper, options in self.wrappers.items():
            network = pkgutil.resolve_name(wrapper)(network, len(self.classes), **options)
        return Tagger(network, *sizes)


def save(folder: Path, tagger: Tagger, blueprint: Blueprint, about: dict[str, Any]) -> None:
    with whole(folder / "weights.safetensors") as scratch:
        save_model(tagger, str(scratch))
    write_json(folder / "model.json", stamp("model") | {"blueprint": asdict(blueprint)} | about)


def load(folder: Path) -> tuple[Tagger, Blueprint]:
    description = read_json(folder / "model.json")
    check_stamp(description, "model", folder)
    blueprint = Blueprint(**description["blueprint"])
    tagger = blueprint.build()
    load_model(tagger, folder / "weights.safetensors")
    return tagger.eval(), blueprint
