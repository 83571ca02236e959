"""Where each constituent lies in its jet's image, once the jet is centred, rotated and flipped."""

from jetloom.physics.images import align
from jetloom.ragged import Columns
from jetloom.study.base import Section
from jetloom.table import Table


class Options(Section):
    pass


def needs(options: Options) -> list[str]:
    return ["part_pt", "part_eta", "part_phi"]


def columns(options: Options) -> list[str]:
    return ["part_image_x", "part_image_y"]


def compute(table: Table, options: Options) -> Columns:
    return dict(zip(columns(options), align(table.nodes["part"]), strict=True))
