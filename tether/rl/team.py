"""The processes that train one model together. Unless they have joined, each is a team of one.

All hold the same weights, and each takes an equal share of every batch. All must make the calls
that exchange anything in the same order.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import distributed, nn

from tether.errors import TetherError


def size() -> int:
    """Return the number of processes."""
    return distributed.get_world_size() if _has_joined() else 1


def rank() -> int:
    """Return this process's number, from 0."""
    return distributed.get_rank() if _has_joined() else 0


def leads() -> bool:
    """Say whether this is the one process that writes files."""
    return rank() == 0


def share(count: int) -> slice:
    """Return this process's part of `count` things."""
    return slice(count * rank() // size(), count * (rank() + 1) // size())


def gather[Value](value: Value) -> list[Value]:
    """Return the value of each process, in their order."""
    values: list[Any] = [value] * size()
    if size() > 1:
        with _in_touch():
            distributed.all_gather_object(values, value)
    return values


def sum_gradients(parameters: Sequence[nn.Parameter]) -> None:
    """Give each process the sums. A weight that none has used still has no gradient."""
    if size() == 1:
        return
    uses = zip(*gather([parameter.grad is not None for parameter in parameters]), strict=True)
    used = [parameter for parameter, by in zip(parameters, uses, strict=True) if any(by)]
    gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in used]
    for parameter, gradient in zip(used, gradients, strict=True):
        parameter.grad = gradient
    with _in_touch():
        exchanges = [distributed.all_reduce(gradient, async_op=True) for gradient in gradients]
        for exchange in filter(None, exchanges):
            exchange.wait()


def _has_joined() -> bool:
    return distributed.is_available() and distributed.is_initialized()


@contextmanager
def _in_touch() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise TetherError(f"Lost touch with another process: {error}") from error
