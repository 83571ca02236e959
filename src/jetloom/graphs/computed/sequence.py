"""A jet as a sequence: ln(1 + x / GeV) of its mass, its mass-drop-tagged mass, and the roots of 40 kT distances."""

import numpy as np
from pydantic import Field, PositiveFloat

from jetloom.physics.sequences import BRANCH_LENGTHS, decluster
from jetloom.ragged import Columns
from jetloom.study.base import Section
from jetloom.table import Table


class Options(Section):
    radius: PositiveFloat = Field(default=0.8, description="Of the Cambridge/Aachen clustering.")


def needs(options: Options) -> list[str]:
    return ["mass", "part_pt", "part_eta", "part_phi", "part_mass"]


def columns(options: Options) -> list[str]:
    return ["mass_drop_mass", *(f"sequence_{step + 1}" for step in range(2 + sum(BRANCH_LENGTHS)))]


def compute(table: Table, options: Options) -> Columns:
    tagged, distances = decluster(table.nodes["part"], options.radius)
    steps = np.log1p([np.maximum(table["mass"], 0), tagged, *np.sqrt(distances).T])
    return dict(zip(columns(options), np.array([tagged, *steps], np.float32), strict=True))
