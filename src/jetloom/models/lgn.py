"""A compact Lorentz Group Network (A. Bogatskiy et al., arXiv:2006.04780), in Cartesian tensors of rank up to two.

It has no beam particles, so its scores are exactly invariant under the whole Lorentz group.
"""

import torch
from torch import Tensor, nn

from jetloom.nn import Batch, Network, Outputs
from jetloom.nn.attention import pair_matrix
from jetloom.nn.layers import head, mlp, with_jet_features
from jetloom.nn.lorentz import Field, Mix, invariants, square, stack, times_vector
from jetloom.nn.segments import full_precision, gather, segment_sum
from jetloom.nn.vectors import four_momenta, pair_kinematics

_UNIT = 30.0  # GeV: about a hard constituent's energy in the jet's frame
_NEIGHBOURS = 10.0  # divides sums over particles, which keeps them of order one
_LOG_MASSES = (-3.0, 9.0)  # the range of ln(m^2 / GeV^2) of a pair that the filters resolve
_LEAST_MASS = 20.0  # GeV


def _near_rest(momenta: Tensor, batch: Batch) -> Tensor:
    """[S, 4] in a frame where the jet is slow. No invariant changes, and none cancels to noise as in the laboratory."""
    total = gather(segment_sum(momenta, batch.jet_of_node, batch.n_jets), batch.jet_of_node)
    mass2 = total[:, :1].square() - total[:, 1:].square().sum(dim=1, keepdim=True)
    velocity = total[:, 1:] / (mass2.clamp(min=0) + _LEAST_MASS**2).sqrt()  # gamma beta
    gamma = (1 + velocity.square().sum(dim=1, keepdim=True)).sqrt()
    energy, along = momenta[:, :1], (velocity * momenta[:, 1:]).sum(dim=1, keepdim=True)
    return torch.cat([gamma * energy - along, momenta[:, 1:] + velocity * (along / (1 + gamma) - energy)], dim=1)


def _filtered(field: Field, filters: Tensor, width: int) -> Field:
    """The sum over j of f_ij F_j, with `filters` [rows, C, i, j]. A part of k C channels uses each filter k times."""
    channels = filters.shape[1]
    parts = [part.flatten(0, -2).unflatten(0, (-1, channels)) for part in field]
    by_row = torch.cat(parts).unflatten(2, (-1, width)).permute(2, 1, 0, 3)
    sums = (by_row @ filters.mT).permute(2, 1, 0, 3).flatten(2).split([part.shape[0] for part in parts])
    return Field(*(each.reshape(part.shape) for each, part in zip(sums, field, strict=True)))


class Level(nn.Module):
    """F_i <- W (F_i + F_i x F_i + sum over j of f(m_ij^2) (1 + p_i - p_j) x F_j), with + between terms a direct sum.

    The tensor products x are the nonlinearity; only the scalars also pass through a small MLP.
    """

    def __init__(self, channels: int, basis: int, width: int) -> None:
        super().__init__()
        self.filters = nn.Linear(basis, channels, bias=False)
        nn.init.normal_(self.filters.weight, std=1 / _NEIGHBOURS)
        self.mix = Mix([6 * channels, 8 * channels, 6 * channels], channels, gain=0.5)
        self.on_scalars = mlp(6 * channels, [width, channels])

    def forward(self, field: Field, momenta: Tensor, bells: Tensor, batch: Batch) -> Field:
        filters = pair_matrix(self.filters(bells), batch, mirrored=True)
        # (p_i - p_j) x F_j is a difference of two products, each of which is taken once a node and not once a pair.
        near = _filtered(field, filters, batch.width)
        own, others = times_vector(near, momenta), _filtered(times_vector(field, momenta), filters, batch.width)
        terms = stack([field, square(field), near, Field(*(a - b for a, b in zip(own, others, strict=True)))])
        terms = terms._replace(scalars=terms.scalars.asinh())
        mixed: Field = self.mix(terms)
        return mixed._replace(scalars=mixed.scalars + self.on_scalars(terms.scalars.T).T)


class LGN(Network):
    """The inputs are the scalars, so they should be invariant themselves, as the mass and the charge are."""

    pairs = "unordered"
    centres: Tensor

    def __init__(
        self,
        node_features: int,
        jet_features: int,
        classes: int,
        channels: int = 4,
        levels: int = 3,
        basis: int = 10,
        width: int = 16,
    ) -> None:
        super().__init__()
        if min(channels, levels, basis - 1, width) < 1:
            raise ValueError("it needs at least one channel, level and unit of width, and a basis of two")
        self.register_buffer("centres", torch.linspace(*_LOG_MASSES, basis))
        self.embed, self.lift = nn.Linear(node_features + jet_features, channels), nn.Parameter(torch.ones(channels, 1))
        self.levels = nn.ModuleList(Level(channels, basis, width) for _ in range(levels))
        self.head = head(levels * 4 * channels, [width, classes])

    def forward(self, batch: Batch) -> Outputs:
        with torch.autocast(batch.nodes.device.type, enabled=False):  # Minkowski products do not survive bf16
            geometry = full_precision(batch.geometry)
            momenta = _near_rest(four_momenta(geometry) * batch.node_mask[:, None], batch).T[:, None] / _UNIT
            log_mass2 = pair_kinematics(geometry, batch.receiver, batch.sender)[:, 3:].clamp(*_LOG_MASSES)
            bells = 1 / (1 + ((log_mass2 - self.centres) / (self.centres[1] - self.centres[0])).square())
            vectors = self.lift * momenta
            field = Field(self.embed(with_jet_features(batch)).T, vectors, vectors.new_zeros(4, *vectors.shape))
            found = []
            for level in self.levels:
                field = level(field, momenta, bells, batch)
                found.append(invariants(field))
            pooled = segment_sum(torch.cat(found).asinh().T, batch.jet_of_node, batch.n_jets) / _NEIGHBOURS
            return {"jet": self.head(pooled)}
