"""The Particle Transformer (H. Qu, C. Li and S. Qian, arXiv:2202.03772), at the sizes of the authors' configuration."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from jetloom.nn import Batch, Network, Outputs
from jetloom.nn.attention import attend, pair_matrix
from jetloom.nn.dropout import Dropout
from jetloom.nn.layers import with_jet_features
from jetloom.nn.norm import BatchNorm, Masked, normalised
from jetloom.nn.segments import gather, segment_softmax, segment_sum
from jetloom.nn.vectors import pair_kinematics


class ParticleBlock(nn.Module):
    """A NormFormer layer: softmax(Q K / sqrt(d) + U) V, then a feed-forward network, with LayerNorms throughout."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.dropout = heads, dropout
        self.norm, self.qkv, self.out = nn.LayerNorm(width), nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.head_scale, self.residual_scale = nn.Parameter(torch.ones(heads, 1)), nn.Parameter(torch.ones(width))
        self.after_attention = nn.Sequential(nn.LayerNorm(width), Dropout(dropout))
        self.feed_forward = nn.Sequential(
            *(nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), Dropout(dropout)),
            *(nn.LayerNorm(4 * width), nn.Linear(4 * width, width), Dropout(dropout)),
        )

    def forward(self, x: Tensor, batch: Batch, bias: Tensor) -> Tensor:
        return self.update(x, attend(self.qkv(self.norm(x)), batch, self.heads, bias, self.dropout * self.training))

    def update(self, x: Tensor, attended: Tensor) -> Tensor:
        scale = self.head_scale.expand(-1, x.shape[1] // self.heads).flatten()
        x = x + self.after_attention(self.out(attended) * scale)
        updated: Tensor = x * self.residual_scale + self.feed_forward(x)
        return updated


class ClassBlock(ParticleBlock):
    """Each jet's class token attends to itself and to the jet's particles."""

    def forward(self, token: Tensor, batch: Batch, particles: Tensor) -> Tensor:
        jet, width = torch.cat([torch.arange(batch.n_jets, device=token.device), batch.jet_of_node]), token.shape[1]
        query = nn.functional.linear(token, self.qkv.weight[:width], self.qkv.bias[:width])
        both = nn.functional.linear(
            self.norm(torch.cat([token, particles])), self.qkv.weight[width:], self.qkv.bias[width:]
        )
        key, value = both.view(jet.shape[0], 2, self.heads, -1).unbind(dim=1)
        scores = (gather(query, jet).view(key.shape) * key).sum(dim=2) / key.shape[2] ** 0.5
        weighted = segment_softmax(scores, jet, batch.n_jets)[:, :, None] * value
        return self.update(token, segment_sum(weighted.flatten(1), jet, batch.n_jets))


class ParticleTransformer(Network):
    """U, one number for each head and pair, is an embedding of ln kT, ln z, ln dR and ln m^2."""

    pairs = "unordered"

    def __init__(
        self,
        node_features: int,
        jet_features: int,
        classes: int,
        embedding: Sequence[int] = (128, 512, 128),
        pair_embedding: Sequence[int] = (64, 64, 64),
        heads: int = 8,
        layers: int = 8,
        class_layers: int = 2,
        dropout: float = 0.1,
    ) -> None:
        super().__init__()
        width, sizes = embedding[-1], pairwise([node_features + jet_features, *embedding])
        if width % heads:
            raise ValueError(f"the embedding's last width ({width}) must be a multiple of heads ({heads})")
        self.embed = nn.Sequential(*(step for a, b in sizes for step in (nn.LayerNorm(a), nn.Linear(a, b), nn.GELU())))
        self.embed_pairs = Masked(BatchNorm(4), *normalised(4, [*pair_embedding, heads], nn.GELU))
        self.blocks = nn.ModuleList(ParticleBlock(width, heads, dropout) for _ in range(layers))
        self.class_blocks = nn.ModuleList(ClassBlock(width, heads, 0.0) for _ in range(class_layers))
        self.token = nn.Parameter(0.02 * torch.randn(1, width))
        self.head = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, classes))

    def forward(self, batch: Batch) -> Outputs:
        pairs = self.embed_pairs(pair_kinematics(batch.geometry, batch.receiver, batch.sender), batch.pair_mask)
        particles = self.embed(with_jet_features(batch))
        bias, token = pair_matrix(pairs, batch, mirrored=True), self.token.expand(batch.n_jets, -1)
        for block in self.blocks:
            particles = block(particles, batch, bias)
        for block in self.class_blocks:
            token = block(token, batch, particles)
        return {"jet": self.head(token)}
