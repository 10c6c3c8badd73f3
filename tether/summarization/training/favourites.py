"""For priority queue training: the best summaries so far of each request."""

import json
from collections.abc import Sequence
from hashlib import sha256
from typing import TypedDict

import numpy as np
import torch

from tether.rl import team
from tether.rl.multipliers import Lagrangian
from tether.rl.queue import PriorityQueue
from tether.summarization.examples import Example


class Candidate(TypedDict):
    """A summary's ids, with its terms instead of a score, as the multipliers keep changing."""

    tokens: list[int]
    reward: float
    costs: dict[str, float]


class Favourites:
    """A queue for each request. Every process of a team holds them all."""

    def __init__(self, size: int, lagrangian: Lagrangian) -> None:
        self._size = size
        self._lagrangian = lagrangian
        self.kept: dict[str, list[Candidate]] = {}

    def offer(self, examples: Sequence[Example], samples: Sequence[Candidate]) -> None:
        """Offer the best of each example's samples, which stand together."""
        count = len(samples) // len(examples)
        own = [
            (_key(example), max(samples[row * count : (row + 1) * count], key=self._score))
            for row, example in enumerate(examples)
        ]
        for key, best in (offer for offers in team.gather(own) for offer in offers):
            known = {tuple(one["tokens"]): one for one in (*self.kept.get(key, ()), best)}
            self.kept[key] = [known[tuple(ids)] for ids in self._queue([*known.values()]).episodes]

    def draw(self, example: Example, draws: np.random.Generator) -> list[int]:
        """Return any of an example's, once it has had an offer."""
        return self._queue(self.kept[_key(example)]).draw(draws)

    def _queue(self, candidates: Sequence[Candidate]) -> PriorityQueue:
        return PriorityQueue(self._size, [(self._score(one), one["tokens"]) for one in candidates])

    def _score(self, candidate: Candidate) -> float:
        costs = {name: torch.tensor(value) for name, value in candidate["costs"].items()}
        return self._lagrangian.score(torch.tensor(candidate["reward"]), costs).item()


def _key(example: Example) -> str:
    asked = json.dumps(
        [example.document, example.record.summaries, example.request], sort_keys=True
    )
    return sha256(asked.encode()).hexdigest()[:16]
