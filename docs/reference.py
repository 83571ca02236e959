"""Writes reference.md from the study's schema."""

import json
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

from jetloom import plugins
from jetloom.study.claims import Claim
from jetloom.study.evaluations import Evaluation
from jetloom.study.models import Decorrelation, Model, Training
from jetloom.study.samples import Generation, Ntuple, Sample, Simulation
from jetloom.study.schema import Study
from jetloom.study.tables import Class, Graphs, Nodes, OtherTable, Split
from jetloom.study.tagging import TaggedEvents
from jetloom.study.tuning import Dimension, Tune
from jetloom.study.variations import Variation

SECTIONS = {
    "The top level": Study,
    "`samples.NAME`": Sample,
    "`samples.NAME.simulate`": Simulation,
    "`samples.NAME.generate`": Generation,
    "`samples.NAME.ntuple`": Ntuple,
    "`graphs`": Graphs,
    "`graphs.tracks` and `graphs.parts`": Nodes,
    "`graphs.split`": Split,
    "`classes.NAME`, or just its expression": Class,
    "`tables.NAME`, which also takes the keys of `graphs` but `split`": OtherTable,
    "`tagged_events.NAME`": TaggedEvents,
    "`variations.NAME`": Variation,
    "`models.NAME`, which also takes the keys of `training`": Model,
    "`models.NAME.decorrelate`, or just its method": Decorrelation,
    "`models.NAME.tune`": Tune,
    "`models.NAME.tune.search.KEY`, or just its choices": Dimension,
    "`training`": Training,
    "`evaluations.NAME`": Evaluation,
    "`claims.WORDS`": Claim,
}


def row(name, field):
    empty = field.default in (None, [], {}) or isinstance(field.default, BaseModel | dict)
    default = "required" if field.is_required() else "" if empty else f"`{json.dumps(field.default)}`"
    literals = [each for each in (field.annotation, *get_args(field.annotation)) if get_origin(each) is Literal]
    choices = ", ".join(f"`{choice}`" for each in literals for choice in get_args(each))
    text = " ".join(filter(None, [choices and f"{choices}.", field.description]))
    return f"| `{name}` | {'' if (name, default) == ('name', 'required') else default} | {text} |"


def page():
    lines = ["# The keys of a study", "", "Where a key takes a list, one value will do."]
    for title, section in SECTIONS.items():
        inherited = section.__base__.model_fields if section.__base__ in SECTIONS.values() else {}
        fields = {field.alias or name: field for name, field in section.model_fields.items() if name not in inherited}
        lines += ["", f"## {title}", "", "| key | default | |", "|---|---|---|", *map(row, fields, fields.values())]
    for key, package in (("graphs.compute", plugins.COMPUTED), ("evaluations.NAME.analyses", plugins.ANALYSES)):
        lines += ["", f"## `{key}`"]
        for name in plugins.names(package):
            module = plugins.load(package, name)
            metrics = ", ".join(f"`{metric}`" for metric in getattr(module, "METRICS", ()))
            about = " ".join(module.__doc__.split("\n\n")[0].split()) + (metrics and f" Metrics: {metrics}.")
            lines += ["", f"### `{name}`", "", about]
            if fields := module.Options.model_fields:
                lines += ["", "| option | default | |", "|---|---|---|", *map(row, fields, fields.values())]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), encoding="utf-8")
