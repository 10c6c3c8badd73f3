"""The weights of the network that writes programs. It sees only the token that it wrote last."""

import math
from itertools import pairwise

import numpy as np
import torch
from torch import nn

from tether.programs.language import SYMBOLS

EMBEDDING, UNITS = 10, (35, 35)
_VARIANCE_FACTOR = 0.5


class ProgramPolicy(nn.Module):
    """An embedding under one LSTM for the next token and, if asked, one for the reward to expect.

    All are views of one parameter, as the optimizer's time goes by the number of tensors.
    tether/programs/lstm.py runs them, and states their layout.
    """

    def __init__(self, can_end: bool, has_critic: bool, seed: int) -> None:
        super().__init__()
        draws = np.random.default_rng(seed)
        actor = _network(len(SYMBOLS) - (not can_end), draws)
        critic = _network(1, draws) if has_critic else []
        parts = [draws.uniform(-1, 1, (len(SYMBOLS), EMBEDDING)), *actor, *critic]
        self.weights = nn.Parameter(torch.tensor(np.concatenate(parts, axis=None)).float())
        pieces = self.weights.detach().split([part.size for part in parts])
        views = [p.numpy().reshape(part.shape) for p, part in zip(pieces, parts, strict=True)]
        self.embedding, self.actor = views[0], views[1 : 1 + len(actor)]
        self.critic = views[1 + len(actor) :]


def _network(outputs: int, draws: np.random.Generator) -> list[np.ndarray]:
    def matrix(rows: int, columns: int) -> np.ndarray:
        bound = math.sqrt(6 * _VARIANCE_FACTOR / (rows + columns))
        return draws.uniform(-bound, bound, (rows, columns))

    def layer(below: int, units: int) -> np.ndarray:
        bias = np.repeat([0, 1, 0, 0], units)  # It starts out remembering.
        return np.column_stack([matrix(4 * units, below + units), bias])

    return [*(layer(*sizes) for sizes in pairwise([EMBEDDING, *UNITS])), matrix(outputs, UNITS[-1])]
