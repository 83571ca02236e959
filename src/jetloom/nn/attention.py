"""Attention among the nodes of a jet, computed row by row."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from jetloom.nn.batch import Batch
from jetloom.nn.segments import gather, segment_sum


def by_row(values: Tensor, batch: Batch, heads: int) -> Tensor:
    """[S, heads * F] to [rows, heads, width, F]."""
    return values.reshape(-1, batch.width, heads, values.shape[1] // heads).transpose(1, 2)


def by_slot(values: Tensor) -> Tensor:
    """The inverse of `by_row`."""
    return values.transpose(1, 2).flatten(2).flatten(0, 1)


def pair_matrix(values: Tensor, batch: Batch) -> Tensor:
    """[P, heads] to [rows, heads, receiver, sender], with zero where no pair is listed."""
    place = batch.receiver * batch.width + batch.sender % batch.width
    dense = segment_sum(values * batch.pair_mask[:, None], place, batch.nodes.shape[0] * batch.width)
    return dense.view(-1, batch.width, batch.width, values.shape[1]).permute(0, 3, 1, 2)


def attend(qkv: Tensor, batch: Batch, heads: int) -> Tensor:
    """Scaled dot-product attention, from queries, keys and values side by side: [S, 3 * F] to [S, F]."""
    query, key, value = (by_row(part, batch, heads) for part in qkv.chunk(3, dim=1))
    return by_slot(functional.scaled_dot_product_attention(query, key, value, batch.same_jet[:, None]))


class GATv2(nn.Module):
    """Brody et al.'s graph attention, on each jet's complete graph with self-loops. It needs ordered pairs.

    score_ij = a . LeakyReLU(W_r h_i + W_s h_j); the output is the softmax-weighted sum of W_s h_j, heads side by side.
    """

    def __init__(self, inputs: int, features: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.to_receiver, self.to_sender = nn.Linear(inputs, heads * features), nn.Linear(inputs, heads * features)
        self.attention = nn.Parameter(nn.init.xavier_uniform_(torch.empty(heads, features)))
        self.bias = nn.Parameter(torch.zeros(heads * features))

    def forward(self, nodes: Tensor, batch: Batch) -> Tensor:
        sent = self.to_sender(nodes)
        joined = gather(self.to_receiver(nodes), batch.receiver).add_(gather(sent, batch.sender))
        scores = functional.leaky_relu_(joined, 0.2) @ torch.block_diag(*self.attention).T
        weights = pair_matrix(scores, batch).masked_fill(~batch.same_jet[:, None], -torch.inf).softmax(dim=-1)
        return by_slot(weights @ by_row(sent, batch, self.heads)) + self.bias


class TransformerLayer(nn.Module):
    """Self-attention, then a gated feed-forward network, each after a LayerNorm and added to its input."""

    def __init__(self, features: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.to_qkv = nn.Sequential(nn.LayerNorm(features), nn.Linear(features, 3 * features))
        self.from_attention = nn.Linear(features, features)
        self.to_hidden = nn.Sequential(nn.LayerNorm(features), nn.Linear(features, 4 * features))
        self.from_hidden = nn.Linear(2 * features, features)

    def forward(self, nodes: Tensor, batch: Batch) -> Tensor:
        nodes = nodes + self.from_attention(attend(self.to_qkv(nodes), batch, self.heads))
        value, gate = self.to_hidden(nodes).chunk(2, dim=1)
        updated: Tensor = nodes + self.from_hidden(value.relu() * gate)
        return updated
