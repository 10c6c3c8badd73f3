"""A baseline that needs no network."""

import numpy as np


def moved_average(
    averages: np.ndarray, rewards: np.ndarray, is_real: np.ndarray, decay: float
) -> np.ndarray:
    """Return each position's moving average after one episode after another has moved it.

    `is_real` is [episodes, positions]. An episode moves only the positions that it has.
    """
    counts = is_real.sum(0)
    powers = decay ** np.arange(len(rewards) + 1)
    weights = (1 - decay) * powers[counts - is_real.cumsum(0)] * is_real
    return powers[counts] * averages + rewards @ weights
