"""Attention among the nodes of a jet, computed row by row."""

from copy import deepcopy
from importlib.util import find_spec

import torch
from torch import Tensor, nn
from torch.nn import functional

from jetloom.nn.batch import Batch
from jetloom.nn.dropout import dropout
from jetloom.nn.layers import linear
from jetloom.nn.segments import gather

_HAS_TRITON = torch.cuda.is_available() and find_spec("triton") is not None
if _HAS_TRITON:
    from jetloom.nn.fused_attention import row_attention


def by_row(values: Tensor, batch: Batch, heads: int) -> Tensor:
    """[S, heads * F] to [rows, heads, width, F]."""
    return values.reshape(-1, batch.width, heads, values.shape[1] // heads).transpose(1, 2)


def by_slot(values: Tensor) -> Tensor:
    """The inverse of `by_row`."""
    return values.transpose(1, 2).flatten(2).flatten(0, 1)


def pair_matrix(values: Tensor, batch: Batch, mirrored: bool = False) -> Tensor:
    """[P, heads] to [rows, heads, receiver, sender], zero where no pair is listed; `mirrored` if unordered."""
    width, heads, rows = batch.width, values.shape[1], batch.nodes.shape[0] // batch.width
    row, real = batch.receiver // width, batch.pair_mask
    i, j = batch.receiver - row * width, batch.sender - batch.sender // width * width  # % does not export
    if mirrored:
        twice = (values, values), (row, row), (i, j), (j, i), (real, real & (i != j))
        values, row, i, j, real = map(torch.cat, twice)
    row = torch.where(real, row, rows)  # spare pairs land in a row that is then cut off
    place = (row[:, None] * heads + torch.arange(heads, device=row.device)) * width**2 + (i * width + j)[:, None]
    dense = values.new_zeros((rows + 1) * heads * width**2).scatter(0, place.flatten(), values.flatten())
    return dense.view(rows + 1, heads, width, width)[:rows]


def _within_jets(scores: Tensor, batch: Batch) -> Tensor:
    return (scores + torch.where(batch.same_jet[:, None], 0.0, -torch.inf)).softmax(dim=-1)


def attend(qkv: Tensor, batch: Batch, heads: int, bias: Tensor | None = None, dropped: float = 0.0) -> Tensor:
    """Scaled dot-product attention, from queries, keys and values side by side: [S, 3 * F] to [S, F].

    `bias` is a `pair_matrix` to add to the scores, and `dropped` the dropout on the weights.
    """
    size = qkv.shape[1] // (3 * heads)
    if _HAS_TRITON and qkv.is_cuda and qkv.dtype == torch.bfloat16 and batch.width <= 128 and size in (16, 32, 64):
        seed = torch.randint(2**31, (1,), device=qkv.device) if dropped else None
        attended: Tensor = row_attention(qkv, batch.jet_of_node, bias, seed, heads, batch.width, dropped)
        return attended
    query, key, value = (by_row(part, batch, heads) for part in qkv.chunk(3, dim=1))
    if bias is None and not dropped:
        return by_slot(functional.scaled_dot_product_attention(query, key, value, batch.same_jet[:, None]))
    scores = (query * size**-0.5) @ key.mT
    return by_slot(dropout(_within_jets(scores if bias is None else scores.add_(bias), batch), dropped) @ value)


class GATv2(nn.Module):
    """Brody et al.'s graph attention, on each jet's complete graph with self-loops. It needs ordered pairs.

    score_ij = a . LeakyReLU(W_r h_i + W_s h_j); the output is the softmax-weighted sum of W_s h_j, heads side by side.
    """

    def __init__(self, inputs: int, features: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        # With W_r = -W_s and a < 0, a node starts out attending to itself and its like. Even attention would make all
        # of a jet's nodes the same, and the tasks on tracks would take many epochs to start learning.
        self.to_sender = linear(inputs, heads * features)
        self.to_receiver = deepcopy(self.to_sender)
        for parameter in self.to_receiver.parameters():
            parameter.detach().neg_()
        self.attention = nn.Parameter(-nn.init.xavier_uniform_(torch.empty(heads, features)).abs())
        self.bias = nn.Parameter(torch.zeros(heads * features))

    def forward(self, nodes: Tensor, batch: Batch) -> Tensor:
        sent = self.to_sender(nodes)
        joined = gather(self.to_receiver(nodes), batch.receiver).add_(gather(sent, batch.sender))
        joined = functional.leaky_relu_(joined, 0.2)
        if torch.compiler.is_compiling():  # this form fuses with the gathers, so that no [P, F] array is ever written
            scores = (joined.view(-1, *self.attention.shape) * self.attention).sum(dim=2)
        else:
            scores = joined @ torch.block_diag(*self.attention).T
        weights = _within_jets(pair_matrix(scores, batch), batch)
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
