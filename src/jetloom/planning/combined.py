"""Checks of the models that are made of others, and of those that end in a Bayesian layer."""

from jetloom.errors import JetloomError, suggest
from jetloom.models.registry import ARCHITECTURES, Architecture
from jetloom.study.models import Model
from jetloom.study.schema import Study

_OF_THE_NETWORK = {"architecture", "options", "inputs", "extra_inputs", "geometry", "allow_truth"}


def joined_models(name: str, model: Model, architecture: Architecture, study: Study) -> list[tuple[str, Model]]:
    """An ensemble's `members`, each with the name of the study's model that describes it."""
    if architecture.combines != "members":
        if model.members:
            raise JetloomError("Only the architecture `ensemble` has `members`. Use that, or remove them.")
        return []
    if len(model.members) < 2:
        raise JetloomError("An ensemble needs two or more `members`: models of the study, or architectures. Add them.")
    if model.inputs or model.extra_inputs or model.geometry or model.scores:
        raise JetloomError("An ensemble's inputs are those of its members. Give them to a member instead.")
    return [(member if member in study.models else name, _member(member, study)) for member in model.members]


def _member(name: str, study: Study) -> Model:
    if name not in study.models and name.lower() not in ARCHITECTURES and ":" not in name:
        near = suggest(name, [*study.models, *ARCHITECTURES])
        raise JetloomError(f"{name!r} is neither a model of the study nor an architecture. {near}")
    model = study.models.get(name) or Model(architecture=name)
    known = ARCHITECTURES.get(model.architecture.lower())
    if model.scores or model.start or (known and (known.combines or not known.last_layer)):
        raise JetloomError(f"{name!r} cannot be a member. Use a trained classifier that is not itself made of models.")
    return Model(**model.model_dump(include=_OF_THE_NETWORK))


def check_mean(model: Model, architecture: Architecture, inputs: list[str], classes: list[str]) -> None:
    expected = [f"logp_{name}_{title}" for title in model.scores for name in classes]
    if architecture.combines == "scores" and (not expected or inputs != expected):
        raise JetloomError(
            "A mean needs `scores` of models with its own table and classes, in the same order, and no other input."
        )


def check_bayesian(model: Model, architecture: Architecture, n_classes: int, of_jets: bool) -> None:
    if model.bayesian and not (architecture.last_layer and n_classes > 1 and of_jets):
        raise JetloomError("Only a trained classifier of jets has a last layer to make Bayesian. Remove this.")
