"""`sv_*` and `chain_*`: secondary vertices, reconstructed from the tracks that a jet keeps."""

from jetloom.physics.vertexing import CHAIN, SINGLE, secondary_vertices
from jetloom.ragged import Columns
from jetloom.study.base import Section
from jetloom.table import Table

Options = Section
_OF_TRACKS = ("pt", "eta", "dphi", "charge", "d0", "d0_error", "z0_sin_theta", "z0_sin_theta_error")


def needs(options: Options) -> list[str]:
    return ["eta", *(f"track_{name}" for name in _OF_TRACKS)]


def columns(options: Options) -> list[str]:
    return [*(f"sv_{name}" for name in SINGLE), *(f"chain_{name}" for name in CHAIN)]


def compute(table: Table, options: Options) -> Columns:
    return secondary_vertices(table.nodes["track"], table["eta"])
