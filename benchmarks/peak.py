"""How near some work comes to the fastest matrix product of this machine."""

import math
from collections.abc import Callable
from timeit import repeat
from typing import Any

import torch
from torch.utils.flop_counter import FlopCounterMode

from tether.kernels.precision import computing
from tether.kernels.products import project
from tether.runtime import prepare_device

_SIDES = {"cpu": 1536, "cuda": 8192}


def count_operations(work: Callable[[], object]) -> int:
    """Return the multiplications and additions in all the products of some work."""

    def of_linear(left: Any, *_: Any, out_shape: Any, **__: Any) -> int:
        return int(2 * math.prod(out_shape) * left[-1])

    has_onednn = torch.backends.mkldnn.is_available()
    extra = {torch.ops.mkldnn._linear_pointwise: of_linear} if has_onednn else {}
    counter = FlopCounterMode(display=False, custom_mapping=extra)
    with counter:
        work()
    return counter.get_total_flops()


@torch.no_grad()
def peak_rate() -> float:
    """Return operations per second: the best of many large products, by either library."""
    device = prepare_device()
    side = _SIDES[device.type]
    left, right = torch.randn(2, side, side, device=device)
    with computing(device):
        seconds = [
            min(repeat(lambda times=times: times(left, right)[0, 0].item(), number=1, repeat=30))  # type: ignore[misc]
            for times in (project, torch.nn.functional.linear)
        ]
    return 2 * side**3 / min(seconds)


def describe_rate(operations: int, peak: float, seconds: float) -> str:
    """Put a step's rate beside the peak."""
    share = operations / seconds / peak
    return f"{operations / 1e9:.0f} GFLOP at {share:.0%} of {peak / 1e9:.0f} GFLOP/s"
