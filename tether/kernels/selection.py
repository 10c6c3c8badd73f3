"""The largest few of each row."""

import torch
from torch import Tensor

_BLOCK = 64


def largest(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Return `values.topk(count)` for [rows, many].

    A CPU finds maxima many times faster than it sorts, and the largest values can only lie in the
    blocks with the largest maxima.
    """
    blocks, rest = divmod(values.shape[1], _BLOCK)
    if not values.is_cpu or blocks < 4 * count:
        return values.topk(count)
    maxima = values[:, : blocks * _BLOCK].unflatten(1, (blocks, _BLOCK)).amax(-1)
    starts = maxima.topk(count, sorted=False).indices * _BLOCK
    tail = torch.arange(blocks * _BLOCK, blocks * _BLOCK + rest).expand(len(values), -1)
    places = torch.cat([(starts[..., None] + torch.arange(_BLOCK)).flatten(1), tail], dim=1)
    found, picked = values.gather(1, places).topk(count)
    return found, places.gather(1, picked)
