"""A skim's jets as a worse, or differently calibrated, detector would have seen them."""

from dataclasses import replace

import numpy as np

from jetloom.cutflow import Cutflow
from jetloom.physics import hashing
from jetloom.physics.features import derivable, derive
from jetloom.ragged import Array, Ragged
from jetloom.study.variations import Distortion
from jetloom.table import Table

_MOMENTA = ("pt", "mass", "energy", "px", "py", "pz")
# Each impact parameter, and the significance that follows from it.
_IMPACT = {"d0": "d0_significance", "z0_sin_theta": "z0_significance"}


def needs(distortion: Distortion) -> list[str]:
    smeared = [f"track_{name}{end}" for name in _IMPACT for end in ("", "_error")] + ["track_deta", "track_dphi"]
    return smeared if distortion.impact_parameter_resolution != 1 else ["track_pt"] * (distortion.track_efficiency != 1)


def distort(table: Table, distortion: Distortion, cutflow: Cutflow) -> Table:
    """A track's draws depend on its event and on itself alone, so it fares alike in every table."""
    if distortion.track_efficiency != 1:
        kept = hashing.uniform(_keys(table), 0) < distortion.track_efficiency
        table = cutflow.cut_nodes(table, "track", "lost in the variation", kept)
    if distortion.impact_parameter_resolution != 1:
        table = _smeared(table, np.sqrt(distortion.impact_parameter_resolution**2 - 1))
    return table if distortion.jet_energy_scale == 1 else _scaled(table, distortion.jet_energy_scale)


def _keys(table: Table) -> Array:
    tracks = table.nodes["track"]
    return hashing.mix(table["event_id"][tracks.row], tracks["pt" if "pt" in tracks else "d0"])


def _smeared(table: Table, width: float) -> Table:
    tracks, keys = table.nodes["track"], _keys(table)
    for stream, name in enumerate(_IMPACT, 1):
        shift = (width * tracks[f"{name}_error"] * hashing.normal(keys, stream)).astype(np.float32)
        tracks = tracks.with_columns(**{name: tracks[name] + shift})
    if "z0" in tracks and "eta" in tracks:
        tracks = tracks.with_columns(z0=tracks["z0_sin_theta"] * np.cosh(tracks["eta"]))
    return table.with_nodes("track", _derived_again("track", tracks, table, *_IMPACT.values()))


def _scaled(table: Table, scale: float) -> Table:
    """Tracks keep their momenta: it is the calorimeter's scale."""
    factor = np.float32(scale)
    table = replace(table, scalars=table.scalars | {name: table[name] * factor for name in ("pt", "mass")})
    if parts := table.nodes.get("part"):
        parts = parts.with_columns(**{name: parts[name] * factor for name in _MOMENTA if name in parts})
        table = table.with_nodes("part", _derived_again("part", parts, table, "log_pt", "log_energy"))
    if tracks := table.nodes.get("track"):
        table = table.with_nodes("track", _derived_again("track", tracks, table, "log_pt_fraction"))
    return table


def _derived_again(kind: str, nodes: Ragged, table: Table, *stale: str) -> Ragged:
    rest = nodes.only(*(name for name in nodes.columns if name not in stale))
    fresh = derive(kind, rest, table.scalars)
    return nodes.with_columns(**{name: fresh[name] for name in derivable(kind, rest.columns) if name in nodes})
