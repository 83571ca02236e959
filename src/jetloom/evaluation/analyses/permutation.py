"""The permutation test: the same jets and models, with each jet's nodes in a random order."""

from dataclasses import replace

import numpy as np
from pydantic import Field

from jetloom.evaluation.analysis import AnalysisOptions, Findings, Offer
from jetloom.evaluation.context import Context
from jetloom.evaluation.metrics import estimate
from jetloom.study.base import Texts

METRICS = ("shuffled_auc", "shuffled_auc_loss", "shuffled_score_change")
PREDICT_AGAIN = "jetloom.deploy.shuffled:predict_shuffled"
_POINTS = 1000


class Options(AnalysisOptions):
    models: Texts = Field(min_length=1, max_length=12)

    def check(self, offer: Offer) -> None:
        super().check(offer)
        offer.models(self.models)


def analyse(context: Context, options: Options) -> Findings:
    """A score's change is its root mean square one, in units of the scores' standard deviation."""
    metrics, pairs = [], {}
    for model in options.models:
        both = model, f"{model}/again"
        before, after = (context.performance(each).auc[..., 0] for each in both)
        for index, name in context.task.backgrounds:
            at = {"model": model, "background": name}
            metrics.append(at | {"metric": "shuffled_auc"} | estimate(after[..., index]))
            metrics.append(at | {"metric": "shuffled_auc_loss"} | estimate((before - after)[..., index]))
        ordered, mixed = (np.array(context.test.scores(each)) for each in both)
        squares = (mixed - ordered) ** 2 / np.maximum(ordered.var(axis=1, keepdims=True), 1e-300)
        jets = context.test.jets
        counts = (replace(jets, weight=np.ones(len(jets.label))).resampled(replica) for replica in context.replicas)
        change = np.sqrt([squares @ count / max(count.sum(), 1) for count in counts])
        metrics.append({"model": model, "metric": "shuffled_score_change"} | estimate(change))
        shown = slice(None, None, ordered.shape[1] // _POINTS + 1)
        pairs[model] = {"ordered": ordered[0, shown], "shuffled": mixed[0, shown], "label": jets.label[shown]}
    return Findings(metrics, pairs)
