"""The learned sub-solver: an attention network that builds a cycle in which the two ends adjoin.

A rollout may start at any city. On reaching either end it goes on from the other, so cutting the
cycle between them gives a path.

With `sees_distances`, all attention leans towards near cities. The paper's has to learn that.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from tether.rl.objectives import chosen
from tether.routing.settings import DecodeSettings, SolverSettings
from tether.routing.solvers import Solver, path_lengths

_LOGIT_BOUND = 10
_MARGIN = 0.05
# Rollouts times cities in one go.
_AT_ONCE = {"cpu": 2**17, "cuda": 2**25}


class Encoded(NamedTuple):
    """All that the decoder needs of some fragments. Most are [fragments, cities, width]."""

    gaps: Tensor  # [fragments, cities, cities]
    context: Tensor
    as_first: Tensor
    as_current: Tensor
    keys: Tensor
    values: Tensor
    pointers: Tensor


class Rollouts(NamedTuple):
    """The cities that rollouts entered, [fragments, rollouts, cities - 1]. One is an end."""

    entered: Tensor

    @property
    def paths(self) -> Tensor:
        """Each as a path from the first city to the last."""
        entered, last = self.entered, self.entered.shape[-1]
        place = ((entered == 0) | (entered == last)).byte().argmax(-1, keepdim=True)
        way = torch.where(entered.gather(-1, place) == last, 1, -1)
        inner = entered.gather(-1, (place + way * torch.arange(1, last).to(place)) % last)
        return torch.cat([torch.zeros_like(place), inner, torch.full_like(place, last)], -1)


class PathSolver(nn.Module):
    """Takes fragments in the unit square, with their ends first and last."""

    def __init__(self, settings: SolverSettings) -> None:
        super().__init__()
        width, self.heads = settings.width, settings.heads
        self.embedding = nn.Linear(2, width)
        self.layers = nn.ModuleList(_Layer(width, self.heads) for _ in range(settings.layers))
        self.context = nn.Linear(3 * width, width, bias=False)
        # The last of these is the decoder's output projection, moved to the cities' side.
        self.roles = nn.Linear(width, 5 * width, bias=False)
        self.sees_distances = settings.sees_distances
        self.distance_weight = nn.Parameter(torch.tensor(2.0))

    def encode(self, points: Tensor) -> Encoded:
        """Look at each fragment once, for all its rollouts."""
        cities = self.embedding(_MARGIN + (1 - 2 * _MARGIN) * points)
        # In about the distance between neighbours. For the paper's network, all are 0.
        gaps = torch.cdist(points, points) * (points.shape[1] ** 0.5 * self.sees_distances)
        for layer in self.layers:
            cities = layer(cities, gaps)
        context = self.context(torch.cat([cities.mean(1), cities[:, 0], cities[:, -1]], -1))
        return Encoded(gaps, context[:, None], *self.roles(cities).chunk(5, -1))

    @torch.no_grad()
    def roll_out(self, encoded: Encoded, starts: int, is_greedy: bool) -> Rollouts:
        """Decode from so many first cities, or from all if there are fewer."""
        count, size, _ = encoded.keys.shape
        first = torch.linspace(0, size - 1, min(starts, size), device=encoded.keys.device)
        entered = [first.round().long().expand(count, -1)]
        is_free = torch.ones(*entered[0].shape, size, dtype=torch.bool, device=first.device)
        fixed = encoded.context + _pick(encoded.as_first, entered[0])
        for _ in range(size - 2):
            current = _leaving(entered[-1], size)
            is_free.scatter_(-1, torch.stack([entered[-1], current], -1), False)
            logits = self._logits(encoded, fixed, current, is_free)
            if not is_greedy:  # Gumbel's trick.
                logits -= torch.rand_like(logits).clamp_(min=1e-20).log_().neg_().log_()
            entered.append(logits.max(-1).indices)
        return Rollouts(torch.stack(entered, -1))

    def log_probs(self, encoded: Encoded, rollouts: Rollouts) -> Tensor:
        """Return each rollout's log-probability, with all its steps in one pass."""
        entered, size = rollouts.entered, encoded.keys.shape[1]
        before, left = entered[..., :-1], _leaving(entered[..., :-1], size)
        every = torch.arange(size, device=entered.device)
        is_free = ((before[..., None] == every) | (left[..., None] == every)).cumsum(2) == 0
        first = entered[..., :1].expand_as(before).flatten(1)
        fixed = encoded.context + _pick(encoded.as_first, first)
        logits = self._logits(encoded, fixed, left.flatten(1), is_free.flatten(1, 2))
        return chosen(logits.log_softmax(-1), entered[..., 1:].flatten(1)).view_as(before).sum(-1)

    def _logits(self, encoded: Encoded, fixed: Tensor, current: Tensor, is_free: Tensor) -> Tensor:
        queries = fixed + _pick(encoded.as_current, current)
        barred = torch.where(is_free, 0.0, -math.inf).to(queries)
        gaps = _pick(encoded.gaps, current)
        seen = _attend(queries, encoded.keys, encoded.values, self.heads, (barred - gaps)[:, None])
        scores = (seen @ encoded.pointers.mT / math.sqrt(queries.shape[-1])).tanh()
        return torch.add(barred - self.distance_weight * gaps, scores, alpha=_LOGIT_BOUND)


def learned(network: PathSolver, settings: DecodeSettings) -> Solver:
    """Return the sub-solver that keeps the shortest of the greedy paths under each symmetry."""

    @torch.no_grad()
    def solve(points: np.ndarray) -> np.ndarray:
        count, size, _ = points.shape
        device = network.embedding.weight.device
        views = symmetries(torch.tensor(points, dtype=torch.float32, device=device))
        views = views[:, : settings.symmetries].flatten(0, 1)
        at_once = max(1, _AT_ONCE[device.type] // (min(settings.starts, size) * size))
        network.eval()
        found = [
            network.roll_out(network.encode(some), settings.starts, is_greedy=True).paths
            for some in views.split(at_once)
        ]
        paths = torch.cat(found).view(count, -1, size).cpu().numpy()
        return paths[np.arange(count), path_lengths(points[:, None], paths).argmin(1)]

    return solve


def symmetries(points: Tensor) -> Tensor:
    """Return the eight views of each set of points in the unit square, itself first."""
    x, y = points.unbind(-1)
    pairs = [(a, b) for a in (x, 1 - x) for b in (y, 1 - y)]
    return torch.stack([torch.stack(p, -1) for pair in pairs for p in (pair, pair[::-1])], 1)


class _Layer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.roles, self.mix = nn.Linear(width, 3 * width, bias=False), nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.Linear(width, 4 * width), nn.ReLU(), nn.Linear(4 * width, width)
        )
        self.norms = nn.ModuleList([nn.BatchNorm1d(width), nn.BatchNorm1d(width)])

    def forward(self, cities: Tensor, gaps: Tensor) -> Tensor:
        queries, keys, values = self.roles(cities).chunk(3, -1)
        # Each head looks twice as far as the one before.
        slopes = 2 * 0.5 ** torch.arange(self.heads).to(gaps)[:, None, None]
        seen = _attend(queries, keys, values, self.heads, -slopes * gaps[:, None])
        mixed = cities + self.mix(seen)
        flat = self.norms[0](mixed.flatten(0, 1))
        return self.norms[1](flat + self.feed(flat)).view_as(cities)


def _attend(queries: Tensor, keys: Tensor, values: Tensor, heads: int, bias: Tensor) -> Tensor:
    q, k, v = (part.unflatten(-1, (heads, -1)).transpose(1, 2) for part in (queries, keys, values))
    return scaled_dot_product_attention(q, k, v, bias).transpose(1, 2).flatten(2)


def _pick(vectors: Tensor, cities: Tensor) -> Tensor:
    offsets = vectors.shape[1] * torch.arange(len(vectors), device=cities.device)[:, None]
    return (
        vectors.flatten(0, 1)
        .index_select(0, (cities + offsets).flatten())
        .unflatten(0, cities.shape)
    )


def _leaving(entered: Tensor, size: int) -> Tensor:
    """Return the city from which a rollout goes on: for either end, the other."""
    return torch.where((entered == 0) | (entered == size - 1), size - 1 - entered, entered)
