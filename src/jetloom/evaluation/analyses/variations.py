"""Each systematic variation against the nominal jets, for the frozen models at the nominal cuts."""

from collections.abc import Iterator
from typing import Any

from jetloom.evaluation.analysis import AnalysisOptions, Findings
from jetloom.evaluation.bootstrap import ratio
from jetloom.evaluation.context import Chosen, Context
from jetloom.evaluation.metrics import ENOUGH_SURVIVORS, estimate, gain
from jetloom.evaluation.performance import Performance

METRICS = ("varied_efficiency", "varied_rejection")
Options = AnalysisOptions
_PREFIX = "varied."


def analyse(context: Context, options: Options) -> Findings:
    stems = [stem for stem in context.scene.files if stem.startswith(_PREFIX)]
    varied = {stem.removeprefix(_PREFIX): Chosen(context.scene, stem, context.settings) for stem in stems}
    varied = {name: chosen for name, chosen in varied.items() if _differs(chosen, context)}
    metrics = []
    for model in context.models:
        nominal = context.performance(model)
        for name, chosen in varied.items():
            ratios = _ratios(context, context.performance(model, chosen), nominal)
            metrics += [{"model": model, "bin": name} | row for row in ratios]
    return Findings(metrics, {"variations": list(varied)})


def _differs(chosen: Chosen, context: Context) -> bool:
    """Not if it only replaces samples that the evaluation does not use."""
    own, nominal = (each.stored.metadata["samples"] for each in (chosen, context.test))
    used = context.settings.samples or nominal
    differs = any(own[name]["distortion"] or own[name]["files"] != nominal[name]["files"] for name in used)
    return differs and len(chosen.rows) > 0


def _ratios(context: Context, varied: Performance, nominal: Performance) -> Iterator[dict[str, Any]]:
    for place, point in enumerate(context.task.working_points):
        own, usual = (each.efficiency[..., place] for each in (varied, nominal))
        of_signal = ratio(own[..., context.signal], usual[..., context.signal])
        yield {"metric": "varied_efficiency", "working_point": point} | estimate(of_signal)
        for index, name in context.task.backgrounds:
            few = min(each.survivors[:, index, place].mean() for each in (varied, nominal)) < ENOUGH_SURVIVORS
            row = estimate(gain(own[..., index], usual[..., index]), few)
            yield {"metric": "varied_rejection", "working_point": point, "background": name} | row
