"""The squared error of a mean of N models, as bias^2 + variance / N + (1 - 1 / N) covariance.

A model's error on a jet is its probability for the signal minus the truth. Its bias, its variance and its covariance
with another's are taken over the jets of each class, then averaged over the models and equally over the classes.
"""

import numpy as np
from pydantic import Field

from jetloom.errors import JetloomError
from jetloom.evaluation.analysis import AnalysisOptions, Findings, Offer
from jetloom.evaluation.context import Context
from jetloom.evaluation.metrics import estimate
from jetloom.evaluation.probabilities import Classified
from jetloom.ragged import Array
from jetloom.study.base import Name, Texts

METRICS = ("squared_error", "squared_bias", "variance", "covariance")


class Options(AnalysisOptions):
    means: dict[Name, Texts] = Field(
        min_length=1, description="The models of each mean: one for all its seeds, or several for their first."
    )

    def check(self, offer: Offer) -> None:
        super().check(offer)
        offer.models(model for models in self.means.values() for model in models)

    def others(self) -> list[str]:
        return list(self.means)


def analyse(context: Context, options: Options) -> Findings:
    metrics, sizes = [], {}
    for name, models in options.means.items():
        first, *others = members = [Classified(context, model) for model in models]
        if any(context.models[model].members != context.models[models[0]].members for model in models):
            raise JetloomError(f"The models of the mean {name!r} have different classes. Choose others.")
        errors = np.array([own.residuals[0] for own in members]) if others else first.residuals
        terms = np.array([decompose(errors, first.jets.label, first.weights(each)) for each in context.replicas])
        for metric, values in zip(METRICS, terms.T, strict=True):
            metrics.append({"model": name, "metric": metric} | estimate(values[:, None], first.too_few))
        sizes[name] = len(errors)
    return Findings(metrics, {"sizes": sizes})


def decompose(errors: Array, label: Array, weights: Array) -> list[float]:
    """METRICS, from `errors` [models, jets] and `weights` that add up to 1. One model has no covariance."""
    size, totals = len(errors), np.bincount(label, weights)
    biases = np.array([np.bincount(label, own * weights) for own in errors]) / np.where(totals > 0, totals, np.inf)
    centred = errors - biases[:, label]
    moments = (centred * weights) @ centred.T
    covariance = (moments.sum() - moments.trace()) / (size * (size - 1)) if size > 1 else 0.0
    return [errors.mean(axis=0) ** 2 @ weights, biases.mean(axis=0) ** 2 @ totals, moments.trace() / size, covariance]
