"""An instance as a file states it, and the limits that every format has."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tether.errors import TetherError
from tether.routing.cities import Cities
from tether.routing.settings import MAX_CITIES

# So that a rounded length is exact, and a tour's fits in 64 bits.
MAX_COORDINATE = 1e12


@dataclass(frozen=True)
class Problem:
    """Cities, the ids by which a tour names them, and any tour that came with them."""

    cities: Cities
    ids: np.ndarray
    known_tour: np.ndarray | None = None


def coordinate(value: object, place: str) -> float:
    """Read a number, or say where there is none."""
    try:
        number = float(str(value))
    except ValueError:
        number = np.nan
    if not abs(number) <= MAX_COORDINATE:
        raise TetherError(
            f"{place}: {value!r:.60} is no coordinate. That is a number from "
            f"-{MAX_COORDINATE:.0e} to {MAX_COORDINATE:.0e}."
        )
    return number


def check_count(count: int, source: Path | str) -> None:
    """Refuse too many cities."""
    if count > MAX_CITIES:
        raise TetherError(f"{source} is over the limit of {MAX_CITIES:,} cities.")
