"""The searches that settings call for: each variant or grid point, task, seed and repetition."""

import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from pydantic import ValidationError

from tether.errors import TetherError, explain
from tether.programs.presets import GRIDS, REPLAY_GRID
from tether.programs.settings import Params, ScoringSettings, SearchSettings
from tether.sweeps import all_variants, key_of

MAX_TRIALS = 100_000


@dataclass(frozen=True)
class Trial:
    """One search. `point` has the values that a tuning grid gave it."""

    variant: str
    point: dict[str, Any]
    success_weight: float | None
    search: SearchSettings
    scoring: ScoringSettings
    task: str
    seed: int
    index: int

    @cached_property
    def key(self) -> str:
        """A hash of all that decides its result. Names and the other trials are no part of it."""
        parts = self.search.in_effect(), self.scoring.model_dump(), self.own_seed
        return key_of([self.task, *parts])

    @property
    def names(self) -> dict[str, Any]:
        """What tables call it and rank it by."""
        names = {"preset": self.search.preset, "variant": self.variant, "point": self.point}
        return names | {"success_weight": self.success_weight}

    @property
    def own_seed(self) -> int:
        """A seed that no other task or repetition has, so that all are independent."""
        entropy = [self.seed, self.index, zlib.crc32(self.task.encode())]
        return int(np.random.SeedSequence(entropy).generate_state(1, np.uint64)[0])


def trials_of(stated: Mapping[str, Any]) -> list[Trial]:
    """Expand valid settings."""
    trials: list[Trial] = []
    for variant in all_variants(stated, Params):
        own = Params.model_validate(variant.stated)
        weight = own.tuning.success_weight if own.tuning else None
        with variant.blamed():
            for point, search in _points(own, variant.stated["search"]):
                if len(trials) + len(own.tasks) * len(variant.runs) * own.count > MAX_TRIALS:
                    raise TetherError(f"the searches are over the limit of {MAX_TRIALS:,}.")
                trials += (
                    Trial(variant.name, point, weight, search, own.scoring, *place)
                    for place in product(own.tasks, variant.runs, range(own.count))
                )
    return trials


def _points(
    params: Params, pinned: Mapping[str, Any]
) -> Iterator[tuple[dict[str, Any], SearchSettings]]:
    grid: dict[str, list[Any]] = {}
    if params.tuning:
        grid = GRIDS[params.search.method] | (REPLAY_GRID if params.tuning.replay else {})
    free = {name: values for name, values in grid.items() if name not in pinned}
    for values in product(*free.values()):
        point = dict(zip(free, values, strict=True))
        try:
            yield point, SearchSettings(**pinned, **point)
        except ValidationError as error:
            raise TetherError(f"tuning, at {point}: {explain(error)}") from error
