"""Sub-solvers by name."""

__lazy_modules__ = ["tether.routing.attention"]

from typing import TYPE_CHECKING

from tether.errors import TetherError
from tether.routing.attention import learned
from tether.routing.lkh import check_installed, lkh
from tether.routing.settings import DecodeSettings, SolverName
from tether.routing.solvers import Solver, farthest_insertion, greedy, local_search

if TYPE_CHECKING:
    from tether.routing.model import Router

_UNTRAINED = {"greedy": greedy, "insertion": farthest_insertion, "local": local_search, "lkh": lkh}


def solver_named(
    name: SolverName, router: "Router | None" = None, decode: DecodeSettings | None = None
) -> Solver:
    """Return a sub-solver. The learned one decodes as its model says, unless `decode` is given."""
    if name == "lkh":
        check_installed()
    if name != "learned":
        return _UNTRAINED[name]
    if router is None:
        raise TetherError("The solver learned needs a model.")
    return learned(router.solver, decode or router.design.decode)
