"""The shipped architectures, and the inputs that each takes unless the study names others."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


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
_IMAGE, _SEQUENCE = _columns("part", "image_x image_y pt"), tuple(f"sequence_{step}" for step in range(1, 43))
_LITE = {"k": 7, "blocks": [[32] * 3, [64] * 3], "dense": 128}


@dataclass(frozen=True)
class Architecture:
    path: str
    inputs: tuple[str, ...] = _GN1
    needs_nodes: bool = True
    geometry: tuple[str, ...] = ()  # without a prefix, of whichever kind of node the inputs are
    options: Mapping[str, Any] = field(default_factory=dict)
    compute: str | None = None  # what a table must `compute` for the default columns
    last_layer: bool = True  # it ends in a trained layer of logits
    combines: Literal["members", "scores"] | None = None  # the model's key that names what it is made of


ARCHITECTURES = {
    "cnn": Architecture("jetloom.models.cnn:CNN", (), geometry=_IMAGE, compute="image"),
    "dips": Architecture("jetloom.models.dips:DIPS", _DIPS),
    "ensemble": Architecture("jetloom.models.ensemble:Ensemble", (), needs_nodes=False, combines="members"),
    "gn1": Architecture("jetloom.models.gn1:GN1", _GN1),
    "gn2": Architecture("jetloom.models.gn2:GN2", _GN2),
    "ip_likelihood": Architecture("jetloom.models.ip_likelihood:IPLikelihood", _SIGNIFICANCES, last_layer=False),
    "lgn": Architecture("jetloom.models.lgn:LGN", ("part_mass",), geometry=_VECTOR),
    "lorentznet": Architecture("jetloom.models.lorentznet:LorentzNet", ("part_mass",), geometry=_VECTOR),
    "mean": Architecture("jetloom.models.mean:Mean", (), needs_nodes=False, last_layer=False, combines="scores"),
    "part": Architecture("jetloom.models.part:ParticleTransformer", _PARTICLES, geometry=_VECTOR),
    "particlenet": Architecture("jetloom.models.particlenet:ParticleNet", _PARTICLES, geometry=_PLACE),
    "particlenet_lite": Architecture(
        "jetloom.models.particlenet:ParticleNet", _PARTICLES, geometry=_PLACE, options=_LITE
    ),
    "rnn": Architecture("jetloom.models.rnn:RNN", _SEQUENCE, needs_nodes=False, compute="sequence"),
    "stored": Architecture("jetloom.models.stored:StoredScore", (), needs_nodes=False, last_layer=False),
    "mlp": Architecture("jetloom.models.mlp:MLP", _JET, needs_nodes=False),
}
