"""A few jets' tracks, with their true and predicted origins and vertices."""

import numpy as np
from pydantic import Field

from jetloom.evaluation.analysis import Findings
from jetloom.evaluation.context import Context
from jetloom.evaluation.tracks import TrackOptions, predicted_tracks

METRICS = ()


class Options(TrackOptions):
    count: int = Field(default=4, ge=1, le=12, description="How many. The classes take turns, the signal first.")


def analyse(context: Context, options: Options) -> Findings:
    """The first test jets with 6 to 16 tracks, so they are chosen blind to the prediction."""
    model = options.models[0]
    table = context.test.table(["track_origin", "track_vertex", "pt", "label"])
    true, (_, predicted) = table.nodes["track"], next(predicted_tracks(context, model, with_vertices=True))
    fitting = np.flatnonzero((true.counts >= 6) & (true.counts <= 16))
    order = [context.signal, context.signal, *(index for index, _ in context.task.backgrounds)]
    waiting, jets = {label: list(fitting[table["label"][fitting] == label][:12]) for label in order}, []
    for label in (order * options.count)[: options.count]:
        if waiting[label]:
            row = np.array([waiting[label].pop(0)])
            about = {"class": context.classes[label], "pt": float(table["pt"][row[0]])}
            jets.append(about | {"true": true.take_rows(row).columns, "predicted": predicted.take_rows(row).columns})
    return Findings(data={"model": model, "jets": jets})
