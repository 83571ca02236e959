"""The Triton kernels against plain torch. They run on a GPU or, with TRITON_INTERPRET=1, in Triton's interpreter."""

import os

import pytest
import torch
from networks import packed, random_jets

from jetloom.nn.attention import attend, pair_matrix
from jetloom.training.packing import Shape

if not (torch.cuda.is_available() or os.environ.get("TRITON_INTERPRET")):
    pytest.skip("needs a GPU", allow_module_level=True)

from jetloom.nn.fused_attention import row_attention

DEVICE, NARROW = ("cuda", torch.bfloat16) if torch.cuda.is_available() else ("cpu", torch.float32)
HEADS = 2


def example(width, size):
    torch.manual_seed(0)
    (each,) = packed(random_jets([width, 1, 9, 0, 20, 2]), "unordered", 7, width, Shape(8, 4, width, 9000))
    batch = type(each.batch)(**{k: v if k == "width" else v.to(DEVICE) for k, v in vars(each.batch).items()})
    sizes = (4 * width, 3 * HEADS * size), (9000, HEADS)
    return batch, *(torch.randn(shape, device=DEVICE).to(NARROW).float().requires_grad_() for shape in sizes)


def fused(batch, qkv, pairs, dropout=0.0, seed=0):
    bias = None if pairs is None else pair_matrix(pairs.to(NARROW), batch, True)
    seed = torch.tensor([seed], device=DEVICE)
    return row_attention(qkv.to(NARROW), batch.jet_of_node, bias, seed, HEADS, batch.width, dropout).float()


def assert_near(ours, theirs, inputs):
    direction = torch.randn_like(ours)
    gradients = [torch.autograd.grad(out, inputs, direction, retain_graph=True) for out in (ours, theirs)]
    for own, other in [(ours, theirs), *zip(*gradients, strict=True)]:
        assert (own - other).norm() < 0.01 * other.norm()


@pytest.mark.parametrize(("width", "size", "biased"), [(32, 64, True), (64, 32, False), (128, 16, True)])
def test_outputs_and_gradients(width, size, biased):
    batch, qkv, pairs = example(width, size)
    batch = type(batch)(**vars(batch) | {"receiver": batch.receiver.long(), "sender": batch.sender.long()})
    plain = attend(qkv, batch, HEADS, pair_matrix(pairs, batch, True) if biased else None)
    assert_near(fused(batch, qkv, pairs if biased else None), plain, [qkv, pairs][: 1 + biased])


def test_dropout_drops_its_share_and_the_same_weights_going_backward():
    batch, qkv, _ = example(32, 32)
    # With one-hot values the output is the weights themselves.
    one_hot = torch.cat([qkv[:, :128], torch.eye(32, device=DEVICE).repeat(4, HEADS)], dim=1)
    kept, other = (
        fused(batch, one_hot, None, 0.25, seed).view(4, 32, HEADS, 32).transpose(1, 2) > 0 for seed in (5, 10**9)
    )
    same = batch.same_jet[:, None].expand_as(kept)
    assert kept[same].float().mean().item() == pytest.approx(0.75, abs=0.02)
    assert (kept & other)[same].float().mean().item() == pytest.approx(0.75**2, abs=0.03)

    query, key, value = qkv.view(4, 32, 3, HEADS, 32).permute(2, 0, 3, 1, 4)
    weights = (query @ key.mT / 32**0.5).masked_fill(~same, -torch.inf).softmax(dim=3) * kept / 0.75
    assert_near(fused(batch, qkv, None, 0.25, 5), (weights @ value).transpose(1, 2).reshape(128, -1), [qkv])
