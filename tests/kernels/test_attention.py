"""Every route of attention against PyTorch's, in double precision."""

import pytest
import torch

from tether.kernels import attention
from tether.kernels.attention import Attention, laid_out, merge


def parts(groups, queries, keys, key_heads=4):
    torch.manual_seed(0)
    shapes = [(groups, 4, queries, 64), *[(groups, key_heads, keys, 64)] * 2, (1, 4, queries, keys)]
    return [torch.randn(shape, requires_grad=True) for shape in shapes]


def assert_equals_pytorch(found, given, is_causal=False):
    expected = torch.nn.functional.scaled_dot_product_attention(
        *(part.double() for part in given), is_causal=is_causal, scale=0.2, enable_gqa=True
    )
    outer = torch.randn(found.shape)
    ours = found, *torch.autograd.grad(found, given, outer)
    theirs = expected.float(), *torch.autograd.grad(expected, given, outer.double())
    torch.testing.assert_close(ours, theirs, atol=5e-5, rtol=1e-4)


@pytest.mark.parametrize("many_scores", [0, 2**23])
@pytest.mark.parametrize("key_heads", [4, 2])
@pytest.mark.parametrize("shape", [(3, 1, 20), (3, 30, 20), (1, 260, 260)])
def test_with_a_bias(shape, key_heads, many_scores, monkeypatch):
    monkeypatch.setattr(attention, "MANY_SCORES", many_scores)
    query, key, value, bias = given = parts(*shape, key_heads)
    assert_equals_pytorch(Attention(0.2)(query, *laid_out(key, value), bias, False), given)


@pytest.mark.parametrize("many_scores", [0, 2**23])
@pytest.mark.parametrize("shape", [(3, 9, 9), (1, 260, 260)])
def test_with_the_future_masked(shape, many_scores, monkeypatch):
    monkeypatch.setattr(attention, "MANY_SCORES", many_scores)
    given = parts(*shape)[:3]
    assert_equals_pytorch(Attention(0.2)(*given, None, True), given, is_causal=True)


@pytest.mark.parametrize("cut", [0, 1, 250])
def test_two_parts_merge_into_the_whole(cut):
    query, key, value = given = parts(1, 300, 260, key_heads=2)[:3]
    halves = (
        Attention(0.2).with_mass(query, key[:, :, some], value[:, :, some], None, False)
        for some in (slice(cut), slice(cut, None))
    )
    assert_equals_pytorch(merge(*halves), given)
