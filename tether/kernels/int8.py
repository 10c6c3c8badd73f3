"""Products of 8-bit integers, for inference on a CPU."""

from typing import NamedTuple

import torch
from torch import Tensor

_RANGE = 127
_TINY = 1e-12


class Quantized(NamedTuple):
    """Rows of integers, each with its own scale: no row's result depends on its batch."""

    integers: Tensor
    scales: Tensor


def quantize(rows: Tensor, transposed: bool = False) -> Quantized:
    """Round each row to the nearest of 255 levels that span its largest value."""
    rows = rows.T if transposed else rows
    scales = rows.abs().amax(1, keepdim=True).clamp_(min=_TINY).div_(_RANGE)
    return Quantized((rows / scales).round_().to(torch.int8).contiguous(), scales)


def multiply_in_int8(rows: Tensor, weight: Quantized, bias: Tensor | None) -> Tensor:
    """Return nearly rows @ weightᵀ + bias."""
    integers, scales = quantize(rows)
    found = torch._int_mm(integers, weight.integers.T).float().mul_(scales).mul_(weight.scales.T)
    return found if bias is None else found.add_(bias)
