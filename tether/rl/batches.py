"""Which examples a training step sees."""

from functools import lru_cache

import numpy as np


def batch_indices(examples: int, size: int, number: int, seed: int) -> list[int]:
    """Return batch `number` of an endless stream that is shuffled anew for each epoch.

    It depends on its arguments alone, so there is no iterator state to keep.
    """
    places = (divmod(place, examples) for place in range(number * size, (number + 1) * size))
    return [int(_epoch_order(examples, epoch, seed)[offset]) for epoch, offset in places]


@lru_cache(maxsize=2)
def _epoch_order(examples: int, epoch: int, seed: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch]).permutation(examples)
