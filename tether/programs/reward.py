"""How near a program's outputs come to their targets."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numba import njit

from tether.programs.interpreter import Interpreter, Ragged
from tether.programs.settings import ScoringSettings
from tether.programs.tasks import Case

CORRECT_BONUS = 2
# Of a case: 1 for being near, the bonus for being right, and up to 1 for being short.
MOST = 1 + CORRECT_BONUS + 1
FAILURE = -2


class Scores(NamedTuple):
    """Each program's reward, and whether it gets every case right."""

    rewards: np.ndarray
    solved: np.ndarray


class Scorer(Protocol):
    """Scores rows of tokens. With `lengths` they end early, and shorter solutions score higher."""

    def __call__(self, programs: np.ndarray, lengths: np.ndarray | None = None) -> Scores:
        """Score each row."""


class CaseScorer:
    """Scores programs by running them on cases. A solution of full length gets 1."""

    def __init__(self, cases: Sequence[Case], base: int, settings: ScoringSettings) -> None:
        self._interpreter = Interpreter(base, settings.step_limit, settings.strict)
        self._inputs, self._targets = map(Ragged.of, zip(*cases, strict=True))
        self._costs = _costs(base, settings.distance)

    def __call__(self, programs: np.ndarray, lengths: np.ndarray | None = None) -> Scores:
        """Score each row."""
        count, width = programs.shape
        bonuses = np.ones(count) if lengths is None else 1 - lengths / width
        lengths = np.full(count, width) if lengths is None else lengths
        runs = self._interpreter.run_all(programs, lengths, self._inputs, self._targets.starts)
        scores = Scores(np.where(runs.have_ended, 0.0, FAILURE), runs.have_ended)
        _score(runs.outputs, runs.printed, *self._targets, self._costs, bonuses, *scores)
        return scores


def _costs(base: int, distance: str) -> np.ndarray:
    """Return what a value costs by how far off it is. One too many or too few costs 1."""
    gaps = np.arange(base)
    around = np.minimum(gaps, base - gaps)
    if distance == "logarithmic":
        return np.log1p(around) / np.log(base // 2 + 2)
    return (around if distance == "circular" else gaps) / base


@njit(cache=True, nogil=True, error_model="numpy")
def _score(
    outputs: np.ndarray,
    printed: np.ndarray,
    targets: np.ndarray,
    starts: np.ndarray,
    costs: np.ndarray,
    length_bonuses: np.ndarray,
    totals: np.ndarray,
    solved: np.ndarray,
) -> None:
    """Add up the rewards in place. At first, `solved` says which programs have ended."""
    count, cases = printed.shape
    for row in range(count):
        for case in range(cases if solved[row] else 0):
            start, wanted = starts[case], starts[case + 1] - starts[case]
            cost = float(abs(printed[row, case] - wanted))
            for place in range(start, start + min(printed[row, case], wanted)):
                cost += costs[abs(np.int64(outputs[row, place]) - np.int64(targets[place]))]
            totals[row] += 1 - cost / max(wanted, 1)
            if cost:
                solved[row] = False
            else:
                totals[row] += CORRECT_BONUS + length_bonuses[row]
        totals[row] /= MOST * cases
