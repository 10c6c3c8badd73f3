"""Measuring one system on one test set."""

import time
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import batched
from pathlib import Path

import numpy as np
import torch

from tether.routing.cities import Cities, in_unit_square
from tether.routing.environment import (
    GrowingTour,
    Move,
    complete,
    random_cities,
    random_points,
    rework,
)
from tether.routing.instances import uniform
from tether.routing.lookup import solver_named
from tether.routing.model import MANIFEST, Router, digest_of
from tether.routing.route import compile_search, route
from tether.routing.search.driver import improved
from tether.routing.search.roads import greedy_tour
from tether.routing.settings import EvaluateSettings, FragmentSettings
from tether.routing.solvers import farthest_insertion, path_lengths
from tether.routing.systems import CHOOSERS, FRAGMENTS, Outcome, System
from tether.runtime import prepare_device
from tether.sweeps import key_of

TOURS_AT_ONCE, PATHS_AT_ONCE = 16, 64
LARGEST_DRAWN = 20_000


@dataclass(frozen=True)
class Trial:
    """`model` is the folder of its networks, if it has any."""

    system: System
    test_set: int | str
    model: Path | None
    fragment: FragmentSettings
    settings: EvaluateSettings
    seed: int

    @property
    def instances(self) -> int:
        """The number of tours or of paths."""
        sizes = {one.cities: one.instances for one in self.settings.sets}
        return sizes[self.test_set] if isinstance(self.test_set, int) else self.settings.fragments

    @property
    def is_drawn(self) -> bool:
        """Whether its first tour is kept for the report."""
        return self.test_set == min(LARGEST_DRAWN, *(one.cities for one in self.settings.sets))

    @cached_property
    def key(self) -> str:
        """A hash of all that decides its outcome."""
        model = self.model and [digest_of(self.model), (self.model / MANIFEST).read_text()]
        tested = self.test_set, self.instances, self.is_drawn, self.settings.improvement_rounds
        return key_of([asdict(self.system), model, self.fragment.model_dump(), tested, self.seed])


def measure(trial: Trial) -> Outcome:
    """Run it on one core, or on the GPU. Loading and compiling are not timed."""
    torch.set_num_threads(1)
    router = Router.load(trial.model).to(prepare_device()) if trial.model else None
    compile_search()
    _fragments(trial.fragment, 1)  # This compiles the environment.
    if isinstance(trial.test_set, int):
        return _on_tours(trial, trial.test_set, router)
    if trial.test_set == FRAGMENTS:
        fragments = _fragments(trial.fragment, trial.instances)
    else:
        fragments = in_unit_square(uniform("test", trial.instances, trial.fragment.size))
    assert trial.system.solver
    solver, start = solver_named(trial.system.solver, router), time.perf_counter()
    orders = [solver(np.stack(some)) for some in batched(fragments, PATHS_AT_ONCE)]
    return _outcome(trial, path_lengths(fragments, np.concatenate(orders)).tolist(), start)


def _on_tours(trial: Trial, cities: int, router: Router | None) -> Outcome:
    instances, start = uniform("test", trial.instances, cities), time.perf_counter()
    draws = np.random.default_rng([trial.seed, cities])
    grown = [
        t for some in batched(instances, TOURS_AT_ONCE) for t in _grown(trial, some, router, draws)
    ]
    tours = [tour.order for tour in grown] or [greedy_tour(Cities(points)) for points in instances]
    if trial.system.then == "descent":
        tours = [
            improved(Cities(p), tour, kicks=0) for p, tour in zip(instances, tours, strict=True)
        ]
    elif trial.system.then == "local search":
        tours = [
            route(p, seed=trial.seed, start=tour) for p, tour in zip(instances, tours, strict=True)
        ]
    lengths = [Cities(points).length(tour) for points, tour in zip(instances, tours, strict=True)]
    outcome = _outcome(trial, lengths, start)
    if trial.is_drawn:
        outcome.tour, outcome.added_at = (
            tours[0].tolist(),
            grown[0].added_at.tolist() if grown else [],
        )
    return outcome


def _grown(
    trial: Trial,
    instances: tuple[np.ndarray, ...],
    router: Router | None,
    draws: np.random.Generator,
) -> list[GrowingTour]:
    if not (name := trial.system.solver):
        return []
    tours, solver = [GrowingTour(p, trial.fragment) for p in instances], solver_named(name, router)
    choosers = [router and router.policy.choose, random_points(draws), random_cities(draws)]
    chooser = choosers[CHOOSERS.index(trial.system.chooser)]
    assert chooser
    complete(tours, chooser, solver)
    if trial.system.then == "improvement steps":
        steps = trial.settings.improvement_rounds * len(instances[0]) / trial.fragment.size
        rework(tours, round(steps), solver, draws)
    return tours


def _fragments(settings: FragmentSettings, count: int) -> np.ndarray:
    """Return whole fragments from tours in which no network had a part."""
    found: list[np.ndarray] = []

    def keep(_: object, moves: list[Move]) -> None:
        found.extend(move.fragment for move in moves if len(move.fragment) == settings.size)

    draws = np.random.default_rng(0)
    while len(found) < count:
        [points] = uniform("test fragments", 1, 10 * settings.size, batch=len(found))
        complete([GrowingTour(points, settings)], random_cities(draws), farthest_insertion, keep)
    return in_unit_square(np.stack(found[:count]))


def _outcome(trial: Trial, lengths: list[float], start: float) -> Outcome:
    return Outcome(
        format_version=1,
        test_set=trial.test_set,
        system=trial.system.name,
        lengths=[round(length, 6) for length in lengths],
        seconds=float(f"{(time.perf_counter() - start) / len(lengths):.3g}"),
    )
