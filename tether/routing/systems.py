"""The systems that an evaluation sets side by side, and what it keeps of each."""

from dataclasses import dataclass, replace
from typing import Literal

from pydantic import BaseModel

from tether.routing.settings import EvaluateSettings, SolverName

FRAGMENTS, UNIFORM_PATHS = "fragments", "uniform paths"
CHOOSERS = ("trained policy", "random point", "random city")


@dataclass(frozen=True)
class System:
    """How a tour is built, and what is done to it then. Without a solver, it is built greedily.

    Without a chooser, it is a sub-solver on single paths. An `is_early` one has its networks as
    they were before joint training.
    """

    chooser: str = ""
    solver: SolverName | None = None
    then: Literal["", "improvement steps", "descent", "local search"] = ""
    is_early: bool = False

    @property
    def name(self) -> str:
        """What tables call it."""
        if self.is_early:
            return f"untrained policy, {self.solver}" if self.chooser else "learned, not fine-tuned"
        built = ", ".join(filter(None, [self.chooser, self.solver])) or "greedy edges"
        return f"{built} + {self.then}" if self.then else built

    @property
    def needs_model(self) -> bool:
        """Whether training has any part in it."""
        return self.chooser == CHOOSERS[0] or self.solver == "learned"


SEARCH = System(then="local search")
# Each system, with the one that it is tested against.
Rivals = dict[System, System | None]


def main_system(settings: EvaluateSettings) -> System:
    """Return the trained policy with the first solver."""
    return System(CHOOSERS[0], settings.solvers[0])


def systems_by_test_set(settings: EvaluateSettings) -> dict[int | str, Rivals]:
    """Return what is measured on what, the slowest first."""
    sizes = sorted((one.cities for one in settings.sets), reverse=True)
    tours: dict[int | str, Rivals] = dict.fromkeys(sizes, _tour_systems(settings))
    return {**tours, **dict.fromkeys([FRAGMENTS, UNIFORM_PATHS], _path_systems(settings))}


def _tour_systems(settings: EvaluateSettings) -> Rivals:
    trained, point, city = CHOOSERS
    main, systems = main_system(settings), Rivals()
    for solver in settings.solvers:
        own = System(trained, solver)
        systems |= {own: None, System(point, solver): own, System(city, solver): own}
    # With a solver that is the same before and after, so that only the policy differs.
    fixed = System(trained, "insertion")
    systems |= {fixed: None, replace(fixed, is_early=True): fixed}
    return systems | {
        replace(main, then="improvement steps"): main,
        replace(main, then="local search"): SEARCH,
        System(then="descent"): None,
        SEARCH: None,
    }


def _path_systems(settings: EvaluateSettings) -> Rivals:
    """Include the local search in any case, as it stands for the best."""
    insertion = System(solver="insertion")
    names: list[SolverName] = ["learned", *settings.solvers, "local"]
    others = [System(solver="learned", is_early=True), *(System(solver=name) for name in names)]
    return {**dict.fromkeys(others, insertion), insertion: None}


class Outcome(BaseModel):
    """A line of outcomes.jsonl: one system on one test set, of a size or of a kind of path."""

    format_version: Literal[1]
    variant: str = ""
    seed: int = 0
    test_set: int | str
    system: str
    lengths: list[float]
    seconds: float  # For each instance.
    # Of the first instance of the smallest size: the tour, and the step that added each city.
    tour: list[int] = []
    added_at: list[int] = []
