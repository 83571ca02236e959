"""C2, D2, e3, Tau21, Tau32_wta, Split12 and Split23, and the trimmed jet's pT and mass."""

from pydantic import Field

from jetloom.physics.substructure import substructure, summed, trimmed
from jetloom.ragged import Columns
from jetloom.study.base import Section
from jetloom.table import Table


class Options(Section):
    trim: bool = Field(default=False, description="Take the variables from the trimmed jet's constituents.")
    trim_radius: float = Field(default=0.2, gt=0, description="Of the kT subjets.")
    trim_fraction: float = Field(default=0.05, ge=0, lt=1, description="Of the jet's pT, that a subjet needs.")


def needs(options: Options) -> list[str]:
    return ["part_pt", "part_eta", "part_phi"]


def columns(options: Options) -> list[str]:
    return ["C2", "D2", "e3", "Tau21", "Tau32_wta", "Split12", "Split23", "trimmed_pt", "trimmed_mass"]


def compute(table: Table, options: Options) -> Columns:
    parts = table.nodes["part"]
    parts = parts.only(*(name for name in ("pt", "eta", "phi", "mass") if name in parts)).keep(parts["pt"] > 0)
    kept = trimmed(parts, options.trim_radius, options.trim_fraction)
    jets = summed(kept)
    return substructure(kept if options.trim else parts) | {"trimmed_pt": jets["pt"], "trimmed_mass": jets["mass"]}
