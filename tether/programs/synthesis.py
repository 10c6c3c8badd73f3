"""From a user's examples to a short program that has been checked against them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import ValidationError

from tether.errors import TetherError, check_is_list, explain
from tether.programs.examples import checked_cases
from tether.programs.interpreter import Interpreter
from tether.programs.language import MAX_BASE
from tether.programs.presets import USUAL_LENGTH, USUAL_PRESET
from tether.programs.reward import CaseScorer, Scorer, Scores
from tether.programs.search import search
from tether.programs.settings import ScoringSettings, SearchSettings
from tether.programs.simplify import simplified
from tether.programs.tally import Tally
from tether.programs.tasks import TRAINING_CASES, Case
from tether.tables.table import BARE, Row


class NoProgramError(TetherError):
    """The budget ran out. `closest` is the program with the highest reward."""

    def __init__(self, message: str, closest: str = "") -> None:
        super().__init__(message)
        self.closest = closest


def synthesize(
    examples: Iterable[Mapping[str, Any]],
    preset: str = USUAL_PRESET,
    *,
    base: int = MAX_BASE,
    seed: int = 0,
    **settings: Any,
) -> str:
    """Return a BF program that turns each example's `input` into its `output`.

    `settings` are those of `search` in params.yaml.
    """
    check_is_list("examples", examples)
    if base not in range(2, MAX_BASE + 1) or seed not in range(2**32):
        raise TetherError(
            f"The base must be from 2 to {MAX_BASE}, and the seed from 0 to 2**32 - 1."
        )
    rows = (
        Row(f"examples[{index}]", dict(one) if isinstance(one, Mapping) else {BARE: one})
        for index, one in enumerate(examples)
    )
    return find_program(checked_cases(rows, base), base, settings_of(preset, **settings), seed)


def settings_of(preset: str, **changes: Any) -> SearchSettings:
    """Return a preset with our length, which suits small tasks better than the paper's."""
    try:
        settings = SearchSettings.model_validate(
            {"preset": preset, "length": USUAL_LENGTH} | changes
        )
    except ValidationError as error:
        raise TetherError(explain(error)) from error
    if unread := sorted(changes.keys() - settings.in_effect().keys()):
        raise TetherError(f"The method {settings.method} has no setting {unread[0]}.")
    return settings


def find_program(
    cases: Sequence[Case],
    base: int,
    settings: SearchSettings,
    seed: int,
    watch: Callable[[Tally], None] | None = None,
) -> str:
    """Search, simplify, and run the result once more on each case by itself."""
    scorer, interpreter = _scorer(cases, base), Interpreter(base)
    tally = search(scorer, settings, seed, Tally(watch))
    program = simplified(tally.best.program, scorer) if tally.best.solved else tally.best.program
    runs = ((interpreter.run(program, given), wanted) for given, wanted in cases)
    right = sum(run.status == "success" and run.output == wanted for run, wanted in runs)
    if right < len(cases):
        raise NoProgramError(
            f"No program was found among {tally.executed:,} of length {settings.length}. The "
            f"closest, `{program}`, gets {right} of {len(cases)} examples right. Try a larger "
            "budget, another seed or length, or some simpler examples as well.",
            program,
        )
    return program


def _scorer(cases: Sequence[Case], base: int) -> Scorer:
    """Score on a few cases of all lengths, and on the others only what gets those few right."""
    every = CaseScorer(cases, base, ScoringSettings())
    if len(cases) <= TRAINING_CASES:
        return every
    by_length = sorted(cases, key=lambda case: len(case[0]))
    places = np.linspace(0, len(cases) - 1, TRAINING_CASES).astype(int)
    few = CaseScorer([by_length[place] for place in places], base, ScoringSettings())

    def score(programs: np.ndarray, lengths: np.ndarray | None = None) -> Scores:
        rewards, solved = few(programs, lengths)
        if len(rows := np.flatnonzero(solved)):
            on_all, solved[rows] = every(programs[rows], None if lengths is None else lengths[rows])
            # Less than one of the few is worth, so that these stay ahead of all other programs.
            rewards[rows] -= (1 - on_all.clip(0)) / (2 * TRAINING_CASES)
        return Scores(rewards, solved)

    return score
