"""`part_rank`: each constituent's place in its jet, from 0, in the table's order. Flat networks line them up by it."""

from jetloom.ragged import Columns
from jetloom.study.base import Section
from jetloom.table import Table

Options = Section


def needs(options: Options) -> list[str]:
    return ["part_pt"]


def columns(options: Options) -> list[str]:
    return ["part_rank"]


def compute(table: Table, options: Options) -> Columns:
    return {"part_rank": table.nodes["part"].place}
