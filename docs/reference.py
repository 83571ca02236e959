"""Writes reference.md from the study's schema."""

import json
from pathlib import Path
from typing import Literal, get_args, get_origin

from pydantic import BaseModel

from jetloom.study.evaluations import Evaluation
from jetloom.study.models import Model, Training
from jetloom.study.samples import Ntuple, Sample, Simulation
from jetloom.study.schema import Study
from jetloom.study.tables import Class, Graphs, Nodes, Split

SECTIONS = {
    "The top level": Study,
    "`samples.NAME`": Sample,
    "`samples.NAME.simulate`": Simulation,
    "`samples.NAME.ntuple`": Ntuple,
    "`graphs`": Graphs,
    "`graphs.tracks` and `graphs.parts`": Nodes,
    "`graphs.split`": Split,
    "`classes.NAME`, or just its expression": Class,
    "`models.NAME`, which also takes the keys of `training`": Model,
    "`training`": Training,
    "`evaluations.NAME`": Evaluation,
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
        fields = {
            k: v for k, v in section.model_fields.items() if section is not Model or k not in Training.model_fields
        }
        lines += ["", f"## {title}", "", "| key | default | |", "|---|---|---|", *map(row, fields, fields.values())]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), encoding="utf-8")
