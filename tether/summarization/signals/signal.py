"""What a signal is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from tether.summarization.examples import Example, Query


@dataclass(frozen=True)
class Push:
    """A signal's output for each row: vectors for the decoder, and boosts to a few logits."""

    offsets: Tensor | None  # [rows, size]
    pointed: Tensor | None = None  # [rows, few] ids
    boosts: Tensor | None = None  # [rows, few]


class Signal(nn.Module, ABC):
    """`forward` turns a state into a `Push`. By default, a state is a tensor of rows.

    The weights under the name `boost` are in nats, and learn at a rate of their own.
    """

    # Whether each boost has a fixed direction, and only its strength is learned. One wrong sign,
    # as the noise of a few steps may give it, can lock all samples into a loop of full stops.
    has_signs = False

    def study(self, examples: Sequence[Example]) -> None:
        """Take from the training examples whatever is counted rather than learned."""

    @abstractmethod
    def start(self, queries: Sequence[Query]) -> Any:
        """Return the state of each row before any token is written."""

    def advance(self, state: Any, tokens: Tensor) -> Any:
        """Return the state after each row has written one more token."""
        return state

    def select(self, state: Any, rows: Tensor) -> Any:
        """Return the state of some rows."""
        return state[rows]

    def trail(self, queries: Sequence[Query], inputs: Tensor, real: Tensor) -> Any:
        """Return the state at each real place of padded decoder inputs, row after row."""
        steps = [self.start(queries)]
        for place in range(1, inputs.shape[1]):
            steps.append(self.advance(steps[-1], inputs[:, place]))
        return torch.stack(steps, dim=1)[real]
