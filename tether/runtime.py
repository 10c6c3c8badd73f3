"""Where and in what precision models run."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import joblib
import torch
from torch import Tensor

_lowered: ContextVar[dict[Tensor, Tensor]] = ContextVar("lowered")


def prepare_device() -> torch.device:
    """Return the GPU if there is one, else the CPU, with no more threads than there are cores."""
    # `snakemake --cores 8` asks for eight threads even on two cores.
    cores = joblib.cpu_count(only_physical_cores=True)
    torch.set_num_threads(min(torch.get_num_threads(), cores))
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def autocast(device: torch.device, precision: str = "auto") -> Iterator[None]:
    """Compute in bf16 if asked or on a GPU that has it. Never in fp16: T5 overflows in it."""
    has_bf16 = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    is_on = precision == "bf16" or (precision == "auto" and has_bf16)
    before = _lowered.set({})
    try:
        # Its own cache skips frozen weights, and keeps copies made without a gradient.
        with torch.autocast(device.type, torch.bfloat16, enabled=is_on, cache_enabled=False):
            yield
    finally:
        _lowered.reset(before)


def lowered(weight: Tensor) -> Tensor:
    """Return a weight as products need it, converting it once per `autocast` block."""
    needs_gradient = weight.requires_grad and torch.is_grad_enabled()
    if needs_gradient or not torch.is_autocast_enabled(weight.device.type):
        return weight
    copies = _lowered.get({})
    if weight not in copies:
        copies[weight] = weight.detach().bfloat16()
    return copies[weight]
