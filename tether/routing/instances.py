"""Uniform instances, from streams that never meet."""

from typing import Literal, get_args

import numpy as np

Purpose = Literal["pretrain", "joint", "validation", "test", "test fragments"]


def uniform(purpose: Purpose, count: int, cities: int, seed: int = 0, batch: int = 0) -> np.ndarray:
    """Return points in the unit square, [count, cities, 2]. A larger count only adds to them."""
    stream = [get_args(Purpose).index(purpose), cities, seed, batch]
    return np.random.default_rng(stream).random((count, cities, 2))
