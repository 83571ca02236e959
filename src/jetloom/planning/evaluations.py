"""An evaluation's settings, checked against the study, with the defaults filled in."""

from jetloom.errors import JetloomError
from jetloom.planning.columns import Catalogue, require_names
from jetloom.study.evaluations import Evaluation
from jetloom.study.load import Loaded

# The fractions of D_b and D_c, by signal and backgrounds.
_FLAVOUR_FRACTIONS = {
    ("b", frozenset(["c", "light"])): {"c": 0.05},
    ("b", frozenset(["c", "light", "tau"])): {"c": 0.2, "tau": 0.01},
    ("c", frozenset(["b", "light"])): {"b": 0.2},
}


def complete(name: str, loaded: Loaded, catalogue: Catalogue, models: list[str]) -> Evaluation:
    study, at = loaded.study, loaded.document.at
    settings = study.evaluations[name]
    signal, baseline = settings.signal or next(iter(study.classes)), settings.baseline or models[0]
    backgrounds = [other for other in study.classes if other != signal]
    with at("evaluations", name, "signal"):
        require_names("class", [signal], study.classes)
    with at("evaluations", name, "baseline"):
        require_names("model", [baseline], models)
    with at("evaluations", name, "samples"):
        require_names("sample", settings.samples or [], study.samples)
    with at("evaluations", name, "select"):
        catalogue.check(settings.select)
    with at("evaluations", name, "fractions"):
        require_names("background", settings.fractions, backgrounds)
        given = settings.fractions or _FLAVOUR_FRACTIONS.get((signal, frozenset(backgrounds)), {})
        rest, others = 1 - sum(given.values()), len(backgrounds) - len(given)
        if rest < -1e-6 or (rest > 1e-6 and not others):
            raise JetloomError("The fractions must add up to 1. Change them, or leave one out to take the rest.")
    fractions = {other: given.get(other) or max(rest, 1e-12) / others for other in backgrounds}
    return settings.model_copy(update={"signal": signal, "baseline": baseline, "fractions": fractions})
