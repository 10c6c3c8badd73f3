"""Dropout that takes 16 random bits for each value. On a CPU, PyTorch's own is far slower."""

import torch
from torch import Tensor, nn

_LEVELS = 2**16


def dropout(values: Tensor, rate: float) -> Tensor:
    """Zero each value with this probability, and scale the rest to keep the mean."""
    dropped = round(rate * _LEVELS)
    if not rate:
        return values
    if not (values.is_cpu and 0 < dropped < _LEVELS):
        return nn.functional.dropout(values, rate)
    count = values.numel()
    words = torch.empty(count // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
    draws = words.view(torch.int16)[:count].view(values.shape).float()
    kept = draws.ge_(dropped - _LEVELS // 2).mul_(_LEVELS / (_LEVELS - dropped))
    return values * kept.to(values.dtype)
