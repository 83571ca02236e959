"""Attention within packed rows, as Triton kernels. `attention.attend` has the same in plain torch.

A row is small enough to be one tile, so one program does a whole row and head. The backward pass recomputes the
weights, and needs no atomic addition.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor


@triton.jit  # type: ignore[untyped-decorator]
def _kernel(  # type: ignore[no-untyped-def]
    qkv,  # [S, 3 * HEADS * SIZE]
    jet_of_node,
    bias,  # [rows, HEADS, WIDTH, WIDTH]
    seed,
    out,  # [S, HEADS * SIZE]: the result or, going backward, its gradient
    qkv_gradient,
    bias_gradient,
    HEADS: tl.constexpr,
    SIZE: tl.constexpr,
    WIDTH: tl.constexpr,
    BIASED: tl.constexpr,
    DROPOUT: tl.constexpr,
    BACKWARD: tl.constexpr,
):
    row, head, place = tl.program_id(0) // HEADS, tl.program_id(0) % HEADS, tl.arange(0, WIDTH)
    slot, column = row * WIDTH + place, head * SIZE + tl.arange(0, SIZE)
    FEATURES: tl.constexpr = HEADS * SIZE
    narrow: tl.constexpr = qkv.dtype.element_ty
    at = slot.to(tl.int64)[:, None] * (3 * FEATURES) + column[None, :]
    out_at = slot.to(tl.int64)[:, None] * FEATURES + column[None, :]
    query, key, value = tl.load(qkv + at), tl.load(qkv + at + FEATURES), tl.load(qkv + at + 2 * FEATURES)
    jet, scale = tl.load(jet_of_node + slot).to(tl.int32), SIZE**-0.5
    tile, pair = tl.program_id(0).to(tl.int64) * WIDTH * WIDTH, place[:, None] * WIDTH + place[None, :]

    scores = tl.dot(query, tl.trans(key)) * scale
    if BIASED:
        scores += tl.load(bias + tile + pair).to(tl.float32)
    scores = tl.where(jet[:, None] == jet[None, :], scores, float("-inf"))
    weights = tl.exp(scores - tl.max(scores, 1)[:, None])
    weights = weights * (1 / tl.sum(weights, 1))[:, None]
    kept = weights
    if DROPOUT > 0:  # as in `dropout.py`
        bits = ((tile.to(tl.uint32) + pair.to(tl.uint32)) ^ tl.load(seed).to(tl.uint32)) * 0x7FEB352D
        bits = (bits ^ (bits >> 15)) * 0x846CA68B
        kept = tl.where((bits >> 8).to(tl.float32) >= DROPOUT * 2**24, weights * (1 / (1 - DROPOUT)), 0.0)

    if not BACKWARD:
        tl.store(out + out_at, tl.dot(kept.to(narrow), value).to(narrow))
    else:
        above = tl.load(out + out_at)
        tl.store(qkv_gradient + at + 2 * FEATURES, tl.dot(tl.trans(kept.to(narrow)), above).to(narrow))
        pull = kept * tl.dot(above, tl.trans(value))
        slope = (pull - weights * tl.sum(pull, 1)[:, None]).to(narrow)
        tl.store(qkv_gradient + at, (tl.dot(slope, key) * scale).to(narrow))
        tl.store(qkv_gradient + at + FEATURES, (tl.dot(tl.trans(slope), query) * scale).to(narrow))
        if BIASED:
            tl.store(bias_gradient + tile + pair, slope)


def _launch(tensors: list[Tensor | None], heads: int, width: int, dropout: float, backward: bool) -> None:
    qkv, _, bias, *_ = tensors
    assert qkv is not None
    _kernel[(len(qkv) // width * heads,)](
        *tensors,
        HEADS=heads,
        SIZE=qkv.shape[1] // (3 * heads),
        WIDTH=width,
        BIASED=bias is not None,
        DROPOUT=dropout,
        BACKWARD=backward,
        num_warps=width // 16,
    )


@torch.library.custom_op("jetloom::row_attention", mutates_args=())
def row_attention(
    qkv: Tensor,
    jet: Tensor,
    bias: Tensor | None,
    seed: Tensor | None,
    heads: int,
    width: int,
    dropout: float,
) -> Tensor:
    out = _empty_output(qkv)
    _launch([qkv, jet, bias, seed, out, None, None], heads, width, dropout, backward=False)
    return out


@torch.library.custom_op("jetloom::row_attention_gradients", mutates_args=())
def _gradients(
    above: Tensor,
    qkv: Tensor,
    jet: Tensor,
    bias: Tensor | None,
    seed: Tensor | None,
    heads: int,
    width: int,
    dropout: float,
) -> tuple[Tensor, Tensor]:
    found = _empty_gradients(above, qkv, jet, bias)
    _launch([qkv, jet, bias, seed, above, *found], heads, width, dropout, backward=True)
    return found


def _empty_output(qkv: Tensor, *_: Any) -> Tensor:
    return qkv.new_empty(qkv.shape[0], qkv.shape[1] // 3)


def _empty_gradients(above: Tensor, qkv: Tensor, jet: Tensor, bias: Tensor | None, *_: Any) -> tuple[Tensor, Tensor]:
    return torch.empty_like(qkv), qkv.new_empty(0) if bias is None else torch.empty_like(bias)


def _remember(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[:4])
    ctx.sizes = inputs[4:]


def _backward(ctx: Any, above: Tensor) -> tuple[Tensor | None, ...]:
    qkv, bias = _gradients(above.contiguous(), *ctx.saved_tensors, *ctx.sizes)
    return qkv, None, bias if ctx.needs_input_grad[2] else None, *[None] * 4


row_attention.register_fake(_empty_output)
row_attention.register_autograd(_backward, setup_context=_remember)
_gradients.register_fake(_empty_gradients)
