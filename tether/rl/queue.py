"""The best episodes so far, which priority queue training imitates (Abolafia et al., 2018)."""

from collections.abc import Iterable, Sequence

import numpy as np

Episode = list[int]


class PriorityQueue:
    """Up to `size` different episodes, best first. Of equals, the earlier stays ahead."""

    def __init__(self, size: int, entries: Iterable[Sequence] = ()) -> None:
        self.size = size
        self.entries: list[tuple[float, Episode]] = []
        for reward, episode in entries:
            self.offer(reward, episode)

    @property
    def episodes(self) -> list[Episode]:
        """The episodes, without their rewards."""
        return [episode for _, episode in self.entries]

    def offer(self, reward: float, episode: Episode) -> None:
        """Keep a new episode if there is room, or if it beats the worst."""
        if episode not in self.episodes:
            ranked = sorted([*self.entries, (reward, episode)], key=lambda entry: -entry[0])
            self.entries = ranked[: self.size]

    def draw(self, draws: np.random.Generator) -> Episode:
        """Return any one of them."""
        return self.entries[draws.integers(len(self.entries))][1]
