"""The shipped architectures, and the inputs that each takes unless the study names others."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


def _columns(prefix: str, names: str) -> tuple[str, ...]:
    return tuple(f"{prefix}_{name}" for name in names.split())


_JET = ("pt", "eta")
_SIGNIFICANCES = _columns("track", "d0_significance z0_significance")
_IMPACT = (*_SIGNIFICANCES, *_columns("track", "d0 z0_sin_theta"))
_HITS = _columns(
    "track_n",
    "pixel_hits sct_hits innermost_hits next_to_innermost_hits innermost_shared innermost_split pixel_shared "
    "pixel_split sct_shared",
)
_GN2 = (*_JET, *_IMPACT, *_columns("track", "qoverp deta dphi qoverp_error theta_error phi_error"), *_HITS)
_GN1 = (*_GN2, *_columns("track_n", "pixel_holes sct_holes"))
_DIPS = (*_IMPACT, *_columns("track", "log_pt_fraction log_dr"), *_HITS)
_PARTICLES = _columns("part", "log_pt log_energy log_pt_fraction log_energy_fraction dr deta dphi")
_VECTOR, _PLACE = ("pt", "eta", "phi", "mass"), ("deta", "dphi")
_LITE = {"k": 7, "blocks": [[32] * 3, [64] * 3], "dense": 128}


@dataclass(frozen=True)
class Architecture:
    path: str
    inputs: tuple[str, ...] = _GN1
    needs_nodes: bool = True
    geometry: tuple[str, ...] = ()  # without a prefix, of whichever kind of node the inputs are
    options: Mapping[str, Any] = field(default_factory=dict)


ARCHITECTURES = {
    "dips": Architecture("jetloom.models.dips:DIPS", _DIPS),
    "gn1": Architecture("jetloom.models.gn1:GN1", _GN1),
    "gn2": Architecture("jetloom.models.gn2:GN2", _GN2),
    "ip_likelihood": Architecture("jetloom.models.ip_likelihood:IPLikelihood", _SIGNIFICANCES),
    "lorentznet": Architecture("jetloom.models.lorentznet:LorentzNet", ("part_mass",), geometry=_VECTOR),
    "part": Architecture("jetloom.models.part:ParticleTransformer", _PARTICLES, geometry=_VECTOR),
    "particlenet": Architecture("jetloom.models.particlenet:ParticleNet", _PARTICLES, geometry=_PLACE),
    "particlenet_lite": Architecture(
        "jetloom.models.particlenet:ParticleNet", _PARTICLES, geometry=_PLACE, options=_LITE
    ),
    "stored": Architecture("jetloom.models.stored:StoredScore", (), needs_nodes=False),
    "mlp": Architecture("jetloom.models.mlp:MLP", _JET, needs_nodes=False),
}
