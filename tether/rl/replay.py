"""Replay of past episodes by their reward, with importance weights (Nachum et al., 2017)."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

import numpy as np
import torch
from scipy.special import softmax


class RewardReplay:
    """Different episodes of equal width, each drawn in proportion to exp(reward / temperature).

    Once it holds more than `capacity`, the worse half goes.
    """

    def __init__(self, temperature: float, capacity: int) -> None:
        self._temperature = temperature
        self._capacity = capacity
        self._fill({})

    def __len__(self) -> int:
        return len(self._episodes)

    def add(self, episodes: np.ndarray, rewards: np.ndarray) -> None:
        """Keep those rows of bytes that are new."""
        for episode, reward in zip(map(bytes, episodes), rewards.tolist(), strict=True):
            if episode not in self._rewards:
                self._append(episode, reward)
            if len(self) > self._capacity:
                ranked = sorted(self._rewards.items(), key=lambda entry: -entry[1])
                self._fill(dict(islice(ranked, len(self) // 2)))

    def draw(self, count: int, draws: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return episodes and their rewards, with replacement."""
        sums = self._log_sums[: len(self)]
        places = sums.searchsorted(sums[-1] - draws.standard_exponential(count))
        episodes = [self._episodes[place] for place in places]
        rewards = np.array([self._rewards[episode] for episode in episodes])
        return np.frombuffer(b"".join(episodes), np.uint8).reshape(count, -1), rewards

    def weights(self, episodes: np.ndarray, log_policy: np.ndarray, share: float) -> np.ndarray:
        """Weigh a batch of which `share` was replayed, as if the policy had drawn all of it."""
        rewards = np.array([self._rewards.get(bytes(episode), -np.inf) for episode in episodes])
        log_replay = rewards / self._temperature - self._log_sums[len(self) - 1]
        mixture = np.logaddexp(np.log1p(-share), np.log(share) + log_replay - log_policy)
        return len(episodes) * softmax(-mixture)

    def state_dict(self) -> dict[str, Any]:
        """Return all that it holds."""
        episodes = np.frombuffer(b"".join(self._episodes), np.uint8)
        return {"episodes": torch.tensor(episodes), "rewards": list(self._rewards.values())}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Take back what `state_dict` returned."""
        if rewards := state["rewards"]:
            episodes = state["episodes"].numpy().reshape(len(rewards), -1)
            self._fill(dict(zip(map(bytes, episodes), rewards, strict=True)))

    def _fill(self, rewards: Mapping[bytes, float]) -> None:
        self._rewards: dict[bytes, float] = {}
        self._episodes: list[bytes] = []
        # As logarithms, since a program that prints on and on has a reward of minus hundreds.
        self._log_sums = np.empty(self._capacity + 1)
        for episode, reward in rewards.items():
            self._append(episode, reward)

    def _append(self, episode: bytes, reward: float) -> None:
        before = self._log_sums[len(self) - 1] if self._episodes else -np.inf
        self._log_sums[len(self)] = np.logaddexp(before, reward / self._temperature)
        self._rewards[episode] = reward
        self._episodes.append(episode)
