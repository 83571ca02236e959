"""Bayesian models' uncertainties: their means with the classes weighted equally, and their course along the score."""

import numpy as np

from jetloom.errors import JetloomError
from jetloom.evaluation.analysis import Findings
from jetloom.evaluation.context import Context
from jetloom.evaluation.metrics import estimate
from jetloom.evaluation.probabilities import UNCERTAINTIES, ModelOptions, ProbabilityBins, classifiers

METRICS = UNCERTAINTIES
Options = ModelOptions
_BINS = 20


def analyse(context: Context, options: Options) -> Findings:
    found = dict(classifiers(context, options.models))
    bayesian = {model: own for model, own in found.items() if own.is_bayesian}
    if not bayesian or (options.models and len(bayesian) < len(found)):
        raise JetloomError("The analysis `uncertainty` is of Bayesian models. Give its models `bayesian: true`.")
    metrics, curves = [], {}
    for model, own in bayesian.items():
        values, bins = own.uncertainties(), ProbabilityBins(own.p_signal, _BINS)
        for metric, means in zip(METRICS, np.moveaxis(own.means(values), 2, 0), strict=True):
            metrics.append({"model": model, "metric": metric} | estimate(means, own.too_few))
        along = dict(zip(METRICS, values.swapaxes(0, 1), strict=True)) | {"score": own.p_signal}
        curves[model] = {name: bins.profile(each, own.weights()) for name, each in along.items()}
    return Findings(metrics, {"curves": curves})
