"""Timing two implementations in turn, so that a noisy machine slows both alike."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from statistics import median

import torch


@dataclass(frozen=True)
class Timing:
    """Seconds per round."""

    peer: list[float]
    ours: list[float]

    @property
    def ratios(self) -> list[float]:
        """The peer's time over ours, round by round."""
        return [peer / ours for peer, ours in zip(self.peer, self.ours, strict=True)]


def race(peer: Callable[[int], object], ours: Callable[[int], object], rounds: int) -> Timing:
    """Call each with the round's number, from 1. The first round warms up and is not counted."""
    seconds = [[_seconds(work, number) for work in (peer, ours)] for number in range(1, rounds + 2)]
    return Timing([row[0] for row in seconds[1:]], [row[1] for row in seconds[1:]])


def print_results(timings: Mapping[str, Timing]) -> None:
    """Print a table, then the median ratios as a line of JSON."""
    print(f"{'case':<28}{'peer s':>9}{'ours s':>9}{'ratio':>8}   range")
    for case, timing in timings.items():
        print(
            f"{case:<28}{median(timing.peer):>9.2f}{median(timing.ours):>9.2f}"
            f"{median(timing.ratios):>8.2f}   {min(timing.ratios):.2f}-{max(timing.ratios):.2f}"
        )
    print(json.dumps({case: round(median(timing.ratios), 2) for case, timing in timings.items()}))


def _seconds(work: Callable[[int], object], number: int) -> float:
    start = time.perf_counter()
    work(number)
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start
