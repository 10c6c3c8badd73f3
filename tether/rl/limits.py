"""Limits on the means of terms."""

from collections.abc import Mapping
from dataclasses import dataclass

from tether.rl.settings import Bounds

# A bare number is a ceiling.
Constraints = Mapping[str, float | Bounds]

# A mean that equals its limit must not fail through rounding.
TOLERANCE = 1e-9


@dataclass(frozen=True)
class Limit:
    """One floor or one ceiling."""

    term: str
    value: float
    is_floor: bool = False

    @property
    def name(self) -> str:
        """What the logs call it."""
        return f"{self.term}.min" if self.is_floor else self.term

    @property
    def sign(self) -> int:
        """What turns the term into a cost, of which less is better."""
        return -1 if self.is_floor else 1

    def excess(self, mean: float) -> float:
        """Return how far a mean lies on the wrong side; negative if it lies on the right one."""
        return self.sign * (mean - self.value)

    def holds(self, mean: float) -> bool:
        """Say whether a mean keeps to the limit."""
        return self.excess(mean) <= TOLERANCE

    def __str__(self) -> str:
        return f"{'≥' if self.is_floor else '≤'} {self.value:g}"


def limits_of(constraints: Constraints) -> list[Limit]:
    """Return each floor and each ceiling."""
    limits = []
    for term, stated in constraints.items():
        low, high = (stated.min, stated.max) if isinstance(stated, Bounds) else (None, stated)
        limits += [Limit(term, low, is_floor=True)] if low is not None else []
        limits += [Limit(term, high)] if high is not None else []
    return limits
