"""How near some work comes to the fastest matrix product of this machine."""

import math
from collections.abc import Callable
from statistics import median
from timeit import repeat
from typing import Any

import torch
from torch import Tensor
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.race import Result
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

    def best_seconds(times: Callable[[Tensor, Tensor], Tensor]) -> float:
        return min(repeat(lambda: times(left, right)[0, 0].item(), number=1, repeat=30))

    with computing(device):
        seconds = best_seconds(project), best_seconds(torch.nn.functional.linear)
    return 2 * side**3 / min(seconds)


def describe_rate(result: Result) -> str:
    """Put a round's rate beside the peak. The result's output is its operations and the peak."""
    operations, peak = result.output
    share = operations / median(result.seconds) / peak
    return f"{operations / 1e9:.0f} GFLOP at {share:.0%} of {peak / 1e9:.0f} GFLOP/s"
