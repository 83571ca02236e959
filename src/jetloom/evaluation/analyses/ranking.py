"""The AUC of every seed or trial of every model, beside those of single features."""

from typing import Any

import numpy as np
from pydantic import Field

from jetloom.errors import JetloomError
from jetloom.evaluation.analysis import AnalysisOptions, Findings, Offer
from jetloom.evaluation.context import Context
from jetloom.evaluation.metrics import ENOUGH_SURVIVORS, estimate
from jetloom.evaluation.roc import Ranking, areas, efficiencies
from jetloom.study.base import Formula, Name

METRICS = ("auc", "auc_lowest", "auc_highest")


class Options(AnalysisOptions):
    features: dict[Name, Formula] = Field(default={}, max_length=50)

    def check(self, offer: Offer) -> None:
        super().check(offer)
        for name, text in self.features.items():
            offer.expression(text)
            if name in (offer.settings.models or []):
                raise JetloomError(f"{name!r} is both a feature and a model. Rename one.")

    def others(self) -> list[str]:
        return list(self.features)


def analyse(context: Context, options: Options) -> Findings:
    """Against each background. A feature is cut on from the side that does better on the validation jets."""
    aucs = {model: context.performance(model).auc[..., 0] for model in context.models}
    for name, text in options.features.items():
        own, new, jets = context.validation.values(text), context.test.values(text), context.validation.jets
        passing = Ranking(own.astype(float), jets.label == context.signal, 2).passing(jets.weight)
        sign = -1.0 if areas(efficiencies(passing), 1)[0] < 0.5 else 1.0
        aucs[name] = context.measure([(sign * own, sign * new)], context.test.jets).auc[..., 0]

    metrics, runs = [], dict[str, Any]()
    for index, background in context.task.backgrounds:
        few = bool(context.task.effective[[context.signal, index]].min() < ENOUGH_SURVIVORS)
        runs[background] = {name: estimate(auc[..., index]) | {"runs": auc[0, :, index]} for name, auc in aucs.items()}
        for name, auc in aucs.items():
            order = np.argsort(auc[0, :, index])
            # A model's mean is among the evaluation's own rows.
            shown = {"auc": 0} if name in options.features else {"auc_lowest": order[0], "auc_highest": order[-1]}
            for metric, run in shown.items() if name in options.features or len(order) > 1 else ():
                row = estimate(auc[:, [run], index], few)
                metrics.append({"model": name, "metric": metric, "background": background} | row)
    return Findings(metrics, runs)
