"""How the upper policy sees a tour: its cities pooled into a grid, under IMPALA's convolutions."""

from itertools import accumulate, pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from tether.routing.environment import FEATURES, VISITED
from tether.routing.settings import PolicySettings

STATE = 128


class Seen(NamedTuple):
    """What the encoder makes of some tours."""

    images: list[Tensor]  # The grid before and after each stage.
    occupied: Tensor  # [tours, 2, side, side]: 1 where a cell has visited, and unvisited, cities.
    state: Tensor


class GridEncoder(nn.Module):
    """For `action: cell` the grid grows with the cities, so a cell looks alike at every size."""

    def __init__(self, settings: PolicySettings) -> None:
        super().__init__()
        self._settings, self._is_scale_free = settings, settings.action == "cell"
        self.embedding = nn.Linear(FEATURES + 4, settings.node_width, bias=False)
        self.norm = nn.InstanceNorm1d(settings.node_width, eps=1e-3, affine=True)
        self.sizes = [settings.node_width, *(settings.channels * n for n in (1, 2, 2))]
        self.stages = nn.ModuleList(_stage(*pair) for pair in pairwise(self.sizes))
        side = 1 if self._is_scale_free else -(-settings.grid // 8)
        self.summary = nn.Sequential(
            nn.ReLU(),
            nn.AdaptiveAvgPool2d(side),
            nn.Flatten(),
            nn.Linear(self.sizes[-1] * side**2, STATE),
            nn.ReLU(),
        )

    def forward(self, features: Tensor) -> Seen:
        """Look at [tours, cities, features]."""
        image, occupied = self.pooled(features)
        images = list(accumulate(self.stages, lambda below, stage: stage(below), initial=image))
        return Seen(images, occupied, self.summary(images[-1]))

    def pooled(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Return the greatest of each channel in each cell, and which cells are occupied."""
        count, side = len(features), self._settings.grid
        if self._is_scale_free:
            side = min(side, round(features.shape[1] ** 0.5))
        points, is_visited = features[..., :2], features[..., VISITED, None]
        corners = (points * side).long().clamp(max=side - 1)
        tours = torch.arange(count, device=features.device)[:, None]
        cells = ((tours * side + corners[..., 0]) * side + corners[..., 1]).flatten()

        def per_cell(values: Tensor, how: str) -> Tensor:
            flat = values.flatten(0, 1)
            empty = flat.new_zeros(count * side**2, flat.shape[1])
            index = cells[:, None].expand_as(flat)
            return empty.scatter_reduce(0, index, flat, how, include_self=how == "amax")

        def image_of(values: Tensor) -> Tensor:
            """Cells start at 0, so their maximum is a ReLU too."""
            return per_cell(values, "amax").view(count, side, side, -1).permute(0, 3, 1, 2)

        means = per_cell(points, "mean")[cells].view_as(points)
        places = torch.cat([features[..., 4:], points - (corners + 0.5) / side, points - means], -1)
        if self._is_scale_free:  # In cells, and from the city itself.
            places[..., :4] -= is_visited * points.repeat(1, 1, 2)
            places *= side
        cities = self.norm(self.embedding(torch.cat([features[..., :4], places], -1)).mT).mT
        return image_of(cities), image_of(torch.cat([is_visited, 1 - is_visited], -1))


class _Residual(nn.Sequential):
    def forward(self, image: Tensor) -> Tensor:
        return image + super().forward(image)


def _stage(before: int, channels: int) -> nn.Sequential:
    def convolution(inputs: int = channels) -> nn.Conv2d:
        return nn.Conv2d(inputs, channels, 3, padding=1)

    blocks = (_Residual(nn.ReLU(), convolution(), nn.ReLU(), convolution()) for _ in range(2))
    return nn.Sequential(convolution(before), nn.MaxPool2d(3, stride=2, padding=1), *blocks)
