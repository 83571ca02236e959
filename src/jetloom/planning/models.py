"""What each model of a study is made of: its class, its options and its inputs."""

from dataclasses import dataclass, replace
from typing import Any

from jetloom import plugins
from jetloom.errors import JetloomError
from jetloom.models.registry import Architecture
from jetloom.planning.architectures import architecture_of, locate, options_of
from jetloom.planning.columns import Catalogue, require_names
from jetloom.planning.combined import check_bayesian, check_mean, joined_models
from jetloom.planning.earlier import earlier_blueprint, earlier_classes
from jetloom.planning.tables import PlannedTable
from jetloom.planning.tuning import check_search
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
    if model.start:
        return _resolve_earlier(name, model, loaded, table, fed)
    with at("models", name, "architecture"):
        architecture = architecture_of(model.architecture)
        module, _, attribute = architecture.path.partition(":")
        folder, path = locate(module, loaded.folders)
        options = options_of(path, attribute, architecture.passes_on)
        _check_setting(architecture, model, table)
    with at("models", name, "members"):
        listed = joined_models(name, model, architecture, loaded.study)
    joined = [resolve(*member, loaded, table, []) for member in listed]
    if joined:
        architecture = _with_columns_of(architecture, joined)
    for option in model.options if options is not None else ():
        with at("models", name, "options", option):
            require_names("option", [option], options or [])
    if model.tune:
        check_search(name, model.tune, options, loaded.document)

    for key in ("inputs", "extra_inputs", "geometry", "allow_truth"):
        with at("models", name, key):
            catalogue.require(getattr(model, key) or [])
    wanted = list(
        dict.fromkeys([*(architecture.inputs if model.inputs is None else model.inputs), *model.extra_inputs])
    )
    inputs = [column for column in wanted if column in catalogue.sources]
    with at("models", name, "classes"):
        members = _members(model, table)
        if architecture.one_class and len(members) > 1:
            raise JetloomError(f"{model.architecture} is trained on background alone. Name it, as in `classes: QCD`.")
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


def _resolve_earlier(name: str, model: Model, loaded: Loaded, table: PlannedTable, fed: list[str]) -> Resolved:
    with loaded.document.at("models", name, "from"):
        blueprint = earlier_blueprint(name, model, loaded, table, fed)
        _check_truth(
            [column for column in blueprint["inputs"] + blueprint["geometry"] if column not in fed], model, table
        )
        require_names("sample", model.samples or [], table.samples)
        members = earlier_classes(blueprint["classes"], _members(model, table), model.fine_tune)
    return Resolved(blueprint | {"classes": list(members)}, [], members)


def _with_columns_of(architecture: Architecture, joined: list[Resolved]) -> Architecture:
    inputs, geometry = (
        tuple(dict.fromkeys(column for member in joined for column in member.blueprint[key]))
        for key in ("inputs", "geometry")
    )
    return replace(architecture, inputs=inputs, geometry=geometry)


def _check_setting(architecture: Architecture, model: Model, table: PlannedTable) -> None:
    if architecture.path.startswith("jetloom.") and architecture.of_events == (table.graphs is not None):
        kind = "one of `tagged_events`" if architecture.of_events else "a table of jets"
        raise JetloomError(f"{model.architecture} cannot be trained on {table.name!r}. Name {kind} as its `table`.")
    if architecture.needs_scores and not model.scores:
        raise JetloomError(f"{model.architecture} works on other models' outputs. Name them as its `scores`.")
    if architecture.compute:
        module = plugins.load(plugins.COMPUTED, architecture.compute)
        defaults = [*(architecture.inputs * (model.inputs is None)), *(architecture.geometry * (not model.geometry))]
        made = set(module.columns(module.Options())).intersection(defaults)
        if made and made.isdisjoint(table.catalogue.sources):
            raise JetloomError(
                f"{model.architecture} takes computed columns. Add `compute: [{architecture.compute}]` to its table."
            )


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
        if (kind or node_kind(name)) and (name != "mass" or f"{kind}_mass" in catalogue.sources)
    ]
    if any(name.endswith("_rank") and name not in catalogue.sources for name in names):
        raise JetloomError("A flat network lines constituents up by `part_rank`. Add `compute: [rank]` to its table.")
    catalogue.require(names)
    return names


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
