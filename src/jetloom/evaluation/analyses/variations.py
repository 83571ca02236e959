"""Each systematic variation against the nominal jets, for the frozen models at the nominal cuts."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from jetloom.evaluation.analysis import AnalysisOptions, Findings
from jetloom.evaluation.bootstrap import ratio
from jetloom.evaluation.context import Chosen, Context
from jetloom.evaluation.cuts import efficiencies_in, validation_cuts
from jetloom.evaluation.metrics import ENOUGH_SURVIVORS, estimate, gain
from jetloom.ragged import Array

METRICS = ("varied_efficiency", "varied_rejection")
Options = AnalysisOptions
_PREFIX = "varied."


def analyse(context: Context, options: Options) -> Findings:
    stems = [stem for stem in context.scene.files if stem.startswith(_PREFIX)]
    varied = {stem.removeprefix(_PREFIX): Chosen(context.scene, stem, context.settings) for stem in stems}
    varied = {name: chosen for name, chosen in varied.items() if _differs(chosen, context)}
    metrics = []
    for model in context.models:
        cuts = [validation_cuts(context, own, context.task.working_points) for own in context.validation.scores(model)]
        nominal = _passing(context, context.test, model, cuts)
        for name, chosen in varied.items():
            ratios = _ratios(context, _passing(context, chosen, model, cuts), nominal)
            metrics += [{"model": model, "bin": name} | row for row in ratios]
    return Findings(metrics, {"variations": list(varied)})


def _differs(chosen: Chosen, context: Context) -> bool:
    """Not if it only replaces samples that the evaluation does not use."""
    own, nominal = (each.stored.metadata["samples"] for each in (chosen, context.test))
    used = context.settings.samples or nominal
    differs = any(own[name]["distortion"] or own[name]["files"] != nominal[name]["files"] for name in used)
    return differs and len(chosen.rows) > 0


def _passing(context: Context, chosen: Chosen, model: str, cuts: list[Array]) -> list[tuple[Array, Array]]:
    """At each working point, the efficiencies [replicas, seeds, classes, 1] and the survivors [classes, 1]."""
    passed = np.array([scores >= own[:, None] for scores, own in zip(chosen.scores(model), cuts, strict=True)])
    everywhere = np.zeros(len(chosen.rows), np.int64)
    return [efficiencies_in(context, list(seeds), everywhere, 1, chosen.jets) for seeds in passed.swapaxes(0, 1)]


def _ratios(
    context: Context, varied: list[tuple[Array, Array]], nominal: list[tuple[Array, Array]]
) -> Iterator[dict[str, Any]]:
    for point, (own, survivors), (usual, usual_survivors) in zip(
        context.task.working_points, varied, nominal, strict=True
    ):
        of_signal = ratio(own[:, :, context.signal, 0], usual[:, :, context.signal, 0])
        yield {"metric": "varied_efficiency", "working_point": point} | estimate(of_signal)
        for index, name in context.task.backgrounds:
            few = min(survivors[index, 0], usual_survivors[index, 0]) < ENOUGH_SURVIVORS
            row = estimate(gain(own[:, :, index, 0], usual[:, :, index, 0]), few)
            yield {"metric": "varied_rejection", "working_point": point, "background": name} | row
