"""A study's claims, checked against its evaluations, with the defaults filled in."""

from jetloom.planning.columns import require_names
from jetloom.planning.evaluations import PlannedEvaluation
from jetloom.study.claims import Claim, comparisons, number
from jetloom.study.load import Loaded


def checked_claims(loaded: Loaded, evaluations: dict[str, PlannedEvaluation]) -> dict[str, Claim]:
    found = {}
    for words, claim in loaded.study.claims.items():
        names = claim.evaluation or [next(iter(evaluations))]
        terms = {term for order in claim.order for pair in comparisons(order) for term in pair}
        with loaded.document.at("claims", words):
            require_names("evaluation", names, evaluations)
            for evaluation in (evaluations[name] for name in names):
                require_names("metric", [claim.metric], evaluation.metrics)
                require_names("background", claim.background or [], evaluation.settings.fractions)
                models = [*(evaluation.settings.models or []), *evaluation.others]
                require_names("model", sorted(term for term in terms if number(term) is None), models)
        found[words] = claim.model_copy(update={"evaluation": names})
    return found
