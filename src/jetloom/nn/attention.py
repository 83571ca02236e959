"""Attention among the nodes of a jet, computed row by row."""

from copy import deepcopy
from importlib.util import find_spec

import torch
from torch import Tensor, nn
from torch.nn import functional

from jetloom.nn.batch import Batch
from jetloom.nn.layers import linear
from jetloom.nn.segments import gather, segment_sum

_HAS_TRITON = torch.cuda.is_available() and find_spec("triton") is not None
if _HAS_TRITON:
    from jetloom.nn.fused_attention import row_attention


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


def _fused(batch: Batch, head_size: int) -> bool:
    """Whether the Triton kernels serve: on a GPU, in bf16, for sizes that make one tile."""
    return _HAS_TRITON and torch.is_autocast_enabled("cuda") and batch.width <= 128 and head_size in (16, 32, 64)


def pair_bias(values: Tensor, batch: Batch, nodes: Tensor) -> Tensor:
    """What `attend` on such `nodes` takes as its bias, from `values` [P, heads] of unordered pairs."""
    if _fused(batch, nodes.shape[1] // values.shape[1]):
        return values.T.to(torch.bfloat16).contiguous()
    lower = pair_matrix(values, batch)
    return (lower + lower.tril(-1).mT).masked_fill(~batch.same_jet[:, None], -torch.inf).contiguous()


def attend(qkv: Tensor, batch: Batch, heads: int, bias: Tensor | None = None, dropout: float = 0.0) -> Tensor:
    """Scaled dot-product attention, from queries, keys and values side by side: [S, 3 * F] to [S, F]."""
    if _fused(batch, qkv.shape[1] // (3 * heads)):
        seed = torch.randint(2**31, (1,), device=qkv.device) if dropout else batch.own_pair
        attended: Tensor = row_attention(
            qkv, batch.jet_of_node, bias, batch.own_pair, seed, heads, batch.width, dropout
        )
        return attended
    query, key, value = (by_row(part, batch, heads) for part in qkv.chunk(3, dim=1))
    mask = batch.same_jet[:, None] if bias is None else bias
    return by_slot(functional.scaled_dot_product_attention(query, key, value, mask, dropout))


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
