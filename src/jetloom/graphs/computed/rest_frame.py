"""The constituents that a jet keeps, in their rest frame: `part_rest_energy`, `part_rest_eta` and so on."""

from jetloom.physics.rest_frame import COLUMNS, rest_frame
from jetloom.ragged import Columns
from jetloom.study.base import Section
from jetloom.table import Table

Options = Section


def needs(options: Options) -> list[str]:
    return ["part_pt", "part_eta", "part_phi", "part_mass"]


def columns(options: Options) -> list[str]:
    return [f"part_rest_{name}" for name in COLUMNS]


def compute(table: Table, options: Options) -> Columns:
    return {f"part_rest_{name}": values for name, values in rest_frame(table.nodes["part"]).items()}
