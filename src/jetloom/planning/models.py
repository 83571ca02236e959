"""What each model of a study is made of: its class, its options and its inputs."""

import ast
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from jetloom.errors import JetloomError, suggest
from jetloom.models.registry import ARCHITECTURES, Architecture
from jetloom.planning.code import module_file, syntax
from jetloom.planning.columns import Catalogue, require_names
from jetloom.planning.combined import check_bayesian, check_mean, joined_models
from jetloom.planning.tables import PlannedTable
from jetloom.study.load import Loaded
from jetloom.study.models import Model
from jetloom.table import kind_among, node_kind

# Trained on the classes' own spectra, it shows the most that a tagger could get from the kinematics alone.
KINEMATICS_ONLY = Model(architecture="mlp", weights="classes", epochs=5, learning_rate=5e-3, device="cpu", threads=1)


@dataclass(frozen=True)
class Resolved:
    """`blueprint` has the fields of a `training.saved.Blueprint`; `missing` are default inputs that are not there.

    `members` has the table's classes behind each of the model's.
    """

    blueprint: dict[str, Any]
    missing: list[str]
    members: dict[str, list[str]]


def resolve(name: str, model: Model, loaded: Loaded, table: PlannedTable, fed: list[str]) -> Resolved:
    """`fed` are the columns that come from other models."""
    at, catalogue = loaded.document.at, table.catalogue
    with at("models", name, "architecture"):
        architecture = _architecture(model.architecture)
        module, _, attribute = architecture.path.partition(":")
        folder, path = _locate(module, loaded.folders)
        options = _options_of(path, attribute)
        _check_computed(architecture, model, table)
    with at("models", name, "members"):
        listed = joined_models(name, model, architecture, loaded.study)
    joined = [resolve(*member, loaded, table, []) for member in listed]
    if joined:
        architecture = _with_columns_of(architecture, joined)
    for option in model.options if options is not None else ():
        with at("models", name, "options", option):
            require_names("option", [option], options or [])

    for key in ("inputs", "extra_inputs", "geometry", "allow_truth"):
        with at("models", name, key):
            catalogue.require(getattr(model, key) or [])
    wanted = list(
        dict.fromkeys([*(architecture.inputs if model.inputs is None else model.inputs), *model.extra_inputs])
    )
    inputs = [column for column in wanted if column in catalogue.sources]
    with at("models", name, "classes"):
        members = _members(model, table)
    with at("models", name, "scores"):
        check_mean(model, architecture, [*inputs, *fed], list(members))
    with at("models", name, "bayesian"):
        check_bayesian(model, architecture, len(members), table.graphs is not None)
    with at("models", name, "inputs"):
        _check_nodes(
            [*inputs, *fed, *(model.geometry or filter(node_kind, architecture.geometry))],
            architecture,
            model,
            catalogue,
        )
        geometry = model.geometry or _geometry(architecture, inputs, catalogue)
        _check_truth([] if joined else [*inputs, *geometry], model, table)  # members answer for their own
    with at("models", name, "samples"):
        require_names("sample", model.samples or [], table.samples)
    with at("models", name, "decorrelate"):
        wrappers, watched = _decorrelation(model, table, len(members))
    blueprint = {
        "architecture": architecture.path,
        "options": {**architecture.options, **model.options},
        "inputs": [*inputs, *fed],
        "geometry": [*geometry, *watched],
        "classes": list(members),
        "import_from": folder,
        "wrappers": wrappers,
        "members": [member.blueprint for member in joined],
        "bayesian": model.bayesian,
    }
    missing = [*(column for column in wanted if column not in inputs), *(c for each in joined for c in each.missing)]
    return Resolved(blueprint, missing, members)


def _check_computed(architecture: Architecture, model: Model, table: PlannedTable) -> None:
    by_default = model.geometry is None if architecture.geometry else model.inputs is None
    if (needed := architecture.compute) and by_default and table.graphs and needed not in table.graphs.compute:
        raise JetloomError(f"{model.architecture} takes computed columns. Add `compute: [{needed}]` to its table.")


def _with_columns_of(architecture: Architecture, joined: list[Resolved]) -> Architecture:
    inputs, geometry = (
        tuple(dict.fromkeys(column for member in joined for column in member.blueprint[key]))
        for key in ("inputs", "geometry")
    )
    return replace(architecture, inputs=inputs, geometry=geometry)


def _members(model: Model, table: PlannedTable) -> dict[str, list[str]]:
    named = [name for group in model.classes.values() for name in group]
    require_names("class", named, table.classes)
    if len(set(named)) < len(named) or not all(model.classes.values()):
        raise JetloomError("Each of the model's classes needs classes of the table that no other has. Change them.")
    if model.classes and not table.graphs:
        raise JetloomError("A model on a table of events has all its bins. Remove `classes`.")
    return model.classes or {name: [name] for name in table.classes}


def _decorrelation(model: Model, table: PlannedTable, n_classes: int) -> tuple[dict[str, Any], list[str]]:
    """The wrapper that it takes, and the column that this watches."""
    if not (wanted := model.decorrelate):
        return {}, []
    table.catalogue.require([wanted.variable])
    table.catalogue.check(wanted.variable)
    if n_classes < 2 or not table.graphs:
        raise JetloomError("Only a classifier of jets can be decorrelated. Remove this.")
    if wanted.method == "flat":
        return {}, []
    if wanted.method == "disco":
        return {"jetloom.nn.decorrelation:DisCo": {"strength": wanted.strength}}, [wanted.variable]
    _check_truth([wanted.variable], model, table)  # the shift makes it an input
    return {"jetloom.nn.decorrelation:QuantileShift": {"efficiency": wanted.efficiency}}, [wanted.variable]


def _geometry(architecture: Architecture, inputs: list[str], catalogue: Catalogue) -> list[str]:
    if architecture.combines:
        return list(architecture.geometry)
    kind = kind_among(inputs)
    names = [
        name if node_kind(name) else f"{kind}_{name}"
        for name in architecture.geometry
        if name != "mass" or f"{kind}_mass" in catalogue.sources
    ]
    catalogue.require(names)
    return names


def _architecture(name: str) -> Architecture:
    if name.lower() in ARCHITECTURES:
        return ARCHITECTURES[name.lower()]
    module, colon, attribute = name.partition(":")
    if not colon or not all(part.isidentifier() for part in [*module.split("."), attribute]):
        raise JetloomError(
            f"Unknown architecture {name!r}. {suggest(name, ARCHITECTURES)} Name your own as `module:Class`, such as "
            "`my_net:MyTagger` for a class in my_net.py."
        )
    return Architecture(name, needs_nodes=False)


def _locate(module: str, folders: tuple[Path, ...]) -> tuple[str | None, Path]:
    """The study's folder that holds a module, unless it is installed, and its file."""
    for folder in folders:
        path = module_file(module, str(folder))
        if (
            path
            and path.is_relative_to(folder)
            and path.relative_to(folder).parts[0].removesuffix(".py") == module.split(".")[0]
        ):
            return str(folder), path
    if path := module_file(module):
        return None, path
    near = suggest(module, [path.stem for folder in folders for path in folder.glob("*.py")])
    raise JetloomError(f"The module {module!r} is not installed, and not in {' or '.join(map(str, folders))}. {near}")


def _options_of(path: Path, attribute: str) -> list[str] | None:
    """The options of a class, read from its file; None where only importing it could tell."""
    tree = syntax(path)
    defined: dict[str, Any] = {
        node.name: node for node in tree.body if isinstance(node, ast.ClassDef | ast.FunctionDef)
    }
    if attribute not in defined:
        bound = {getattr(node, "id", None) for node in ast.walk(tree)}
        bound |= {node.asname or node.name for node in ast.walk(tree) if isinstance(node, ast.alias)}
        if bound.isdisjoint([attribute, "*"]):
            raise JetloomError(f"{path} defines no {attribute!r}. {suggest(attribute, defined)}")
        return None
    for node in defined[attribute].body:
        if isinstance(node, ast.FunctionDef) and node.name == "__init__" and not node.args.kwarg:
            return [argument.arg for argument in [*node.args.args[4:], *node.args.kwonlyargs]]
    return None


def _check_nodes(inputs: list[str], architecture: Architecture, model: Model, catalogue: Catalogue) -> None:
    kinds = {node_kind(column) for column in inputs} - {None}
    if len(kinds) > 1:
        raise JetloomError("A model takes track_* or part_* inputs, and not both. Remove one kind.")
    if not inputs or (architecture.needs_nodes and not kinds):
        raise JetloomError(
            f"{model.architecture} has no track_* or part_* input here. Use files that store them, or name `inputs` "
            f"among: {', '.join(name for name in catalogue.sources if not catalogue.truth_behind([name]))}."
        )


def _check_truth(inputs: list[str], model: Model, table: PlannedTable) -> None:
    catalogue, selection = table.catalogue, table.selection
    # Which nodes a jet keeps is an input too, to a network and to a sum over them.
    seen = {node_kind(source) for column in inputs for source in (column, *catalogue.sources[column])}
    deciding = [column for kind, nodes in selection.nodes.items() if kind in seen for column in nodes.columns]
    truth = catalogue.truth_behind([*inputs, *deciding])
    if leaked := [column for column in truth if column not in model.allow_truth]:
        raise JetloomError(
            f"The inputs, or the selection of their nodes, depend on {', '.join(leaked)}, which a detector does not "
            f"measure. Do without, or if it is on purpose add `allow_truth: [{', '.join(leaked)}]` to the model."
        )
