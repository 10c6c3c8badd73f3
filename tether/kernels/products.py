"""The products of linear layers.

PyTorch's default on a CPU is MKL, which uses half of an AMD core, and lays out the weights anew for
each of a decoder's small products. PyTorch also ships oneDNN, which does neither.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from tether.kernels.int8 import multiply_in_int8, quantize
from tether.kernels.precision import current_block

# Up to here, laying out the weights takes much of a product's time, so a copy is worth its memory.
FEW_ROWS = 256
# Under this many weights, a call of oneDNN costs more than it saves.
FEW_WEIGHTS = 2**14
_SLAB = 1024


def project(
    rows: Tensor, weight: Tensor, bias: Tensor | None = None, transposed: bool = False
) -> Tensor:
    """Return rows @ weightᵀ + bias, or rows @ weight + bias if the weight is `transposed`."""
    block = current_block.get()
    learns = torch.is_grad_enabled() and (
        rows.requires_grad or weight.requires_grad or (bias is not None and bias.requires_grad)
    )
    if torch.is_autocast_enabled(rows.device.type) or not rows.is_cpu:
        if block and block.precision == "bf16" and not (learns and weight.requires_grad):
            weight = block.copies.of(weight, Tensor.bfloat16)
        return nn.functional.linear(rows, weight.T if transposed else weight, bias)
    dtype, plain = product_type(weight), weight.T if transposed else weight
    if learns:
        return _Product.apply(rows, plain, bias, dtype)
    if block and block.precision == "int8":
        return multiply_in_int8(rows, block.copies.of(weight, quantize, transposed), bias)
    is_worth_it = block and len(rows) <= FEW_ROWS and block.copies.has_room_for(weight)
    if block and (is_worth_it or dtype != weight.dtype):
        return multiply(rows, block.copies.of(weight, _packed, transposed, dtype), dtype, bias)
    return multiply(rows, plain, dtype, bias)


def product_type(weight: Tensor) -> torch.dtype:
    """Return the type in which to multiply by a weight."""
    block = current_block.get()
    return torch.bfloat16 if block and block.precision == "bf16" else weight.dtype


def multiply(left: Tensor, right: Tensor, dtype: torch.dtype, bias: Tensor | None = None) -> Tensor:
    """Return left @ rightᵀ + bias in the type of `left`, with no gradient."""
    rows, right, bias = left.to(dtype), right.to(dtype), None if bias is None else bias.to(dtype)
    if not (right.is_mkldnn or _suits_onednn(right, dtype)):
        return nn.functional.linear(rows, right, bias).to(left.dtype)
    # On an operand with gaps, oneDNN falls back to a loop that is a hundred times slower.
    if not right.is_mkldnn:
        right = right.T.contiguous().T if right.stride(0) == 1 else right.contiguous()
    linear = torch.ops.mkldnn._linear_pointwise.default
    return linear(rows.contiguous(), right, bias, "none", [], "").to(left.dtype)


def product(left: Tensor, right: Tensor) -> Tensor:
    """Return left @ rightᵀ with its gradient, where neither is a weight."""
    if torch.is_autocast_enabled(left.device.type):
        return left @ right.T
    if torch.is_grad_enabled():
        return _Product.apply(left, right, None, right.dtype)
    return multiply(left, right, right.dtype)


def add_weight_gradient(total: Tensor, gradient: Tensor, rows: Tensor) -> None:
    """Add gradientᵀ @ rows, on a CPU in slabs that stay in its cache."""
    size, columns = _SLAB if total.is_cpu else len(total), rows.float().contiguous().T
    for slab, part in zip(total.split(size), gradient.T.split(size), strict=True):
        slab += multiply(part, columns, product_type(total))


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor | None, dtype: torch.dtype
    ) -> Tensor:
        ctx.save_for_backward(rows if ctx.needs_input_grad[1] else None, weight)
        ctx.dtype = dtype
        return multiply(rows, weight, dtype, bias)

    @staticmethod
    def backward(ctx: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        (rows, weight), gradient = ctx.saved_tensors, outer[0].contiguous()
        to_rows, to_weight, to_bias, _ = ctx.needs_input_grad
        return (
            multiply(gradient, weight.T, ctx.dtype) if to_rows else None,
            multiply(gradient.T, rows.T, ctx.dtype) if to_weight else None,
            gradient.sum(0) if to_bias else None,
            None,
        )


def _packed(weight: Tensor, transposed: bool, dtype: torch.dtype) -> Tensor:
    plain = (weight.T if transposed else weight).to(dtype)
    if not _suits_onednn(plain, dtype):
        return plain
    return torch.ops.mkldnn._reorder_linear_weight(plain, FEW_ROWS)


def _suits_onednn(weight: Tensor, dtype: torch.dtype) -> bool:
    return weight.is_cpu and weight.numel() >= FEW_WEIGHTS and dtype in _onednn_types()


@cache
def _onednn_types() -> set[torch.dtype]:
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    if not (is_x86 and torch.backends.mkldnn.is_available()):
        return set()
    has_bf16 = torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return {torch.float32, torch.bfloat16} if has_bf16 else {torch.float32}
