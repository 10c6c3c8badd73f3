"""The precision of matrix products, and the copies of weights that are made for them."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from tether.errors import TetherError

MAX_OPTIONAL_BYTES = 2**31


class Copies:
    """Weights in the forms that products want. They hold only while no weight changes."""

    def __init__(self) -> None:
        self._made: dict[Hashable, Any] = {}
        self._weights: set[Tensor] = set()
        self._bytes = 0

    def of[Copy](self, weight: Tensor, make: Callable[..., Copy], *options: Hashable) -> Copy:
        """Return `make(weight, *options)`, which is computed once."""
        if (key := (weight, make, options)) not in self._made:
            self._made[key] = make(weight.detach(), *options)
            self._weights.add(weight)
            self._bytes += weight.nbytes
        return self._made[key]

    def has_room_for(self, weight: Tensor) -> bool:
        """Say whether a copy that is merely faster is worth its memory."""
        return weight in self._weights or self._bytes + weight.nbytes <= MAX_OPTIONAL_BYTES


@dataclass(frozen=True)
class Block:
    """A stretch of work in which no weight changes."""

    precision: str
    copies: Copies


current_block: ContextVar[Block | None] = ContextVar("block", default=None)


def usual_precision(device: torch.device) -> str:
    """Return what "auto" means: bf16 on a GPU that has it, else fp32. T5 overflows in fp16."""
    has_bf16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return "bf16" if has_bf16 else "fp32"


@contextmanager
def computing(
    device: torch.device, precision: str = "auto", copies: Copies | None = None
) -> Iterator[None]:
    """Open a block. Pass the same `copies` again only if the weights are still the same."""
    is_gpu = device.type == "cuda"
    precision = usual_precision(device) if precision == "auto" else precision
    if is_gpu and precision == "int8":
        raise TetherError("int8 is for the CPU.")
    # A CPU gains from bf16 in the linear layers alone. Autocast's own cache would skip frozen
    # weights, and keep copies that were made without a gradient.
    is_cast = is_gpu and precision == "bf16"
    cast = torch.autocast("cuda", torch.bfloat16, cache_enabled=False) if is_cast else nullcontext()
    before = current_block.set(Block(precision, copies or Copies()))
    try:
        with cast:
            yield
    finally:
        current_block.reset(before)
