"""The upper policy, which names the point at which a tour grows next."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical, Distribution, Independent, Normal
from torch.nn.functional import interpolate, max_pool2d

from tether.routing.encoder import STATE, GridEncoder, Seen
from tether.routing.environment import GrowingTour
from tether.routing.settings import PolicySettings

_CRITIC = 512


class Decision(NamedTuple):
    """The distribution of each tour's actions, and its value."""

    actions: Distribution
    values: Tensor


class UpperPolicy(nn.Module):
    """An actor and a critic on one encoder."""

    def __init__(self, settings: PolicySettings) -> None:
        super().__init__()
        self.encoder, self.critic = GridEncoder(settings), _head(_CRITIC, 1, last_gain=1)
        self.actor = CellActor(self.encoder.sizes) if settings.action == "cell" else PointActor()

    def forward(self, features: Tensor) -> Decision:
        """Look at [tours, cities, features]."""
        seen = self.encoder(features)
        return Decision(self.actor(seen), self.critic(seen.state)[:, 0])

    def observe(self, tours: Sequence[GrowingTour]) -> Tensor:
        """Return the features of tours with equally many cities."""
        features = np.stack([tour.features() for tour in tours])
        return torch.from_numpy(features).to(self.encoder.embedding.weight)

    @torch.no_grad()
    def choose(self, tours: Sequence[GrowingTour]) -> np.ndarray:
        """Aim by the likeliest action."""
        actions = self.actor(self.encoder(self.observe(tours)))
        return self.actor.aims(actions, actions.mode).cpu().numpy()


class PointActor(nn.Module):
    """The paper's: a normal distribution of z, which aims at (tanh z + 1) / 2."""

    def __init__(self) -> None:
        super().__init__()
        self.mean = _head(STATE, 2, last_gain=0.01)
        self.log_spread = nn.Parameter(torch.full((2,), -1.0))

    def forward(self, seen: Seen) -> Distribution:
        """Return the distribution of actions."""
        normal = Normal(self.mean(seen.state), self.log_spread.exp(), validate_args=False)
        return Independent(normal, 1, validate_args=False)

    @staticmethod
    def aims(_: Distribution, actions: Tensor) -> Tensor:
        """Return the points in the unit square that actions stand for."""
        return (actions.tanh() + 1) / 2


class CellActor(nn.Module):
    """Scores each cell by what lies around it, so that what it learns in one place holds in all."""

    def __init__(self, sizes: Sequence[int]) -> None:
        super().__init__()
        width = sizes[1]
        self.views = nn.ModuleList(nn.Conv2d(size, width, 1) for size in sizes)
        self.score = nn.Sequential(
            nn.ReLU(), nn.Conv2d(width, width, 3, padding=1), nn.ReLU(), nn.Conv2d(width, 1, 1)
        )

    def forward(self, seen: Seen) -> Distribution:
        """Choose among cells with unvisited cities and, if any are, those next to the tour."""
        visited, unvisited = seen.occupied.chunk(2, 1)
        views = (view(image) for view, image in zip(self.views, seen.images, strict=True))
        scores = self.score(sum(interpolate(view, visited.shape[2:]) for view in views))
        fitness = (unvisited * (1 + max_pool2d(visited, 3, stride=1, padding=1))).flatten(1)
        is_barred = fitness < fitness.amax(1, keepdim=True)
        return Categorical(
            logits=scores.flatten(1).masked_fill(is_barred, -1e9), validate_args=False
        )

    @staticmethod
    def aims(cells: Distribution, actions: Tensor) -> Tensor:
        """Return the centres of cells."""
        assert isinstance(cells, Categorical)
        side = round(cells.logits.shape[1] ** 0.5)
        return (torch.stack([actions // side, actions % side], -1) + 0.5) / side


def _head(width: int, outputs: int, last_gain: float) -> nn.Sequential:
    layers = [nn.Linear(*pair) for pair in pairwise([STATE, width, width, width, outputs])]
    for layer, gain in zip(layers, (1, 1, 1, last_gain), strict=True):
        nn.init.orthogonal_(layer.weight, gain)
        nn.init.zeros_(layer.bias)
    first, second, third, last = layers
    return nn.Sequential(first, nn.ReLU(), second, nn.ReLU(), third, nn.Hardswish(), last)
