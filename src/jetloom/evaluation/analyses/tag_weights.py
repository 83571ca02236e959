"""Each event's weights for exactly k and for at least k tags, written out, and their yields against direct tagging."""

import numpy as np
from pydantic import Field

from jetloom.evaluation.analysis import Findings
from jetloom.evaluation.bootstrap import ratio
from jetloom.evaluation.context import Chosen, Context
from jetloom.evaluation.metrics import ENOUGH_SURVIVORS, band, estimate
from jetloom.evaluation.tagging import DIRECT, TaggingOptions, bin_columns, efficiencies, efficiency_of, first_bin
from jetloom.graphs.store import writing
from jetloom.physics.tagging import at_least, exactly
from jetloom.ragged import Array
from jetloom.study.tables import SPLITS
from jetloom.table import Table

METRICS = ("tag_yield_ratio", "tag_sample_gain")
_KEYS = ("file_id", "entry", "event_id", "sample", "weight")


class Options(TaggingOptions):
    most_tags: int = Field(default=4, ge=1, le=20, description="The largest k.")


def analyse(context: Context, options: Options) -> Findings:
    _write(context, options.most_tags)
    jets, events, point = context.test.table(["node_label"]).nodes["node"], context.test.jets, options.point(context)

    def sums(seeds: list[Array]) -> Array:
        """[replicas, seeds, k] from each seed's [events, k]."""
        event, k = np.indices(seeds[0].shape).reshape(2, -1)
        return np.stack(
            [events.tally(context.replicas, k, options.most_tags + 1, own.ravel(), event) for own in seeds], 1
        )

    direct = at_least(jets, jets["label"] >= first_bin(context, point), options.most_tags)
    metrics, yields = [], {DIRECT: band(sums([direct]))}
    for model, seeds in efficiencies(context, point).items():
        weights = [at_least(jets, own, options.most_tags) for own in seeds]
        yields[model], closure = band(sums(weights)), ratio(sums(weights), sums([direct]))
        gain = ratio(*(sums([events.weight[:, None] * own**power for own in weights]) for power in (1, 2)))
        for k in range(1, options.most_tags + 1):
            about, few = (
                {"model": model, "bin": f"{k} or more", "working_point": point},
                direct[:, k].sum() < ENOUGH_SURVIVORS,
            )
            metrics.append(about | {"metric": "tag_yield_ratio"} | estimate(closure[..., k], few))
            metrics.append(about | {"metric": "tag_sample_gain"} | estimate(gain[..., k]))
    return Findings(metrics, {"yields": yields, "point": point})


def _write(context: Context, most: int) -> None:
    """Every split's events, at every working point. A model's efficiencies are the mean over its seeds."""
    about = context.test.stored.metadata
    with writing(context.folder / "tag_weights.parquet", "predictions") as writer:
        writer.metadata = {key: about[key] for key in ("working_points", "cuts")} | {"samples": list(about["samples"])}
        for number, split in enumerate(SPLITS):
            chosen = Chosen(context.scene, split, context.settings)
            streams = {
                model: zip(*(chosen.chunks(bin_columns(context), own) for own in chosen.predicted(model)), strict=True)
                for model in context.models
            }
            for chunk in chosen.chunks([*_KEYS, "node_label"]):
                jets, predicted = chunk.nodes["node"], {model: next(stream) for model, stream in streams.items()}
                columns = chunk.scalars | {"split": np.full(chunk.n_rows, number, np.int8)}
                for point in about["working_points"]:
                    columns[f"tags_{100 * point:g}"] = jets.sum(jets["label"] >= first_bin(context, point)).astype("i2")
                    for model, seeds in predicted.items():
                        mean = np.mean([efficiency_of(table, context, point) for table in seeds], axis=0)
                        for count in (exactly, at_least):
                            for k, values in enumerate(count(jets, mean, most).T.astype(np.float32)):
                                columns[f"{count.__name__}_{k}_{100 * point:g}_{model}"] = values
                writer.write(Table(chunk.n_rows, columns))
