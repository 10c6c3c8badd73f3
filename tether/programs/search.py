"""Running one search, by any method."""

# The genetic algorithm is often done in less time than PyTorch takes to import.
__lazy_modules__ = ["tether.programs.neural"]

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tether.programs.genetic import next_generation
from tether.programs.language import random_programs, text_of, tokens_of
from tether.programs.neural import train
from tether.programs.reward import Scorer, Scores
from tether.programs.settings import SearchSettings
from tether.programs.tally import Tally

if TYPE_CHECKING:
    from tether.rl.checkpoints import Checkpoints

RANDOM_AT_ONCE = 500


def search(
    scorer: Scorer,
    settings: SearchSettings,
    seed: int,
    tally: Tally | None = None,
    checkpoints: "Checkpoints | None" = None,
    logs: Path | None = None,
) -> Tally:
    """Search until a solution or the end of the budget, going on from any checkpoint."""
    tally = tally or Tally()
    if settings.is_neural:
        train(scorer, settings, seed, tally, checkpoints, logs)
    else:
        _search_blindly(scorer, settings, np.random.default_rng(seed), tally, checkpoints)
    return tally


def _search_blindly(
    scorer: Scorer,
    settings: SearchSettings,
    draws: np.random.Generator,
    tally: Tally,
    checkpoints: "Checkpoints | None",
) -> None:
    """Score batch after batch: the next generation of the genetic algorithm, or random ones."""
    is_genetic, budget = settings.method == "ga", settings.budget
    last_start = budget - settings.programs_per_step
    size = settings.population if is_genetic else RANDOM_AT_ONCE
    programs = random_programs(draws, size, settings.length)
    if state := checkpoints and checkpoints.latest():
        tally.load_state_dict(state["tally"])
        draws.bit_generator.state = state["draws"]
        programs = np.stack(list(map(tokens_of, state["programs"])))

    while tally.executed <= last_start and not tally.best.solved:
        if checkpoints and checkpoints.is_due:
            texts = list(map(text_of, programs))
            state = {"tally": tally.state_dict(), "draws": draws.bit_generator.state}
            checkpoints.save(tally.batches, state | {"programs": texts})
        rewards, solved = scores = scorer(programs)
        if is_genetic:
            tally.add(programs, scores)
            programs = next_generation(programs, rewards, settings, draws)
        else:  # These count as if run one by one.
            count = min(solved.argmax() + 1 if solved.any() else size, budget - tally.executed)
            tally.add(programs[:count], Scores(rewards[:count], solved[:count]))
            programs = random_programs(draws, size, settings.length)
