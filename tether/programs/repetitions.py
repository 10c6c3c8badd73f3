"""One repetition of an experiment, from its settings to its record."""

import logging
import shutil
from functools import cache
from pathlib import Path

from tether.programs import hill
from tether.programs.language import tokens_of
from tether.programs.records import Record, Shelf
from tether.programs.reward import CaseScorer, Scorer
from tether.programs.search import search
from tether.programs.settings import ScoringSettings
from tether.programs.simplify import simplified
from tether.programs.tasks import HILL, PROBLEMS
from tether.programs.trials import Trial
from tether.rl.checkpoints import Checkpoints
from tether.rl.settings import ComputeSettings


def repeat(trial: Trial, shelf: Shelf, compute: ComputeSettings, logs: Path) -> Record:
    """Search, going on from any checkpoint. Held-out cases only judge what it ends with."""
    logging.getLogger("tether.rl").setLevel(logging.WARNING)  # The record's headline says enough.
    training, held_out = _scorers(trial.task, trial.scoring)
    settings, folder = trial.search, shelf.folder / trial.key
    if trial.task == HILL and not settings.simplify:  # No program of another length solves it.
        settings = settings.model_copy(update={"length": hill.LENGTH})
    folder.mkdir(exist_ok=True)
    logs = logs / trial.variant / trial.task / f"{trial.index}-{trial.key}"
    checkpoints = Checkpoints(folder, compute)
    tally = search(training, settings, trial.own_seed, checkpoints=checkpoints, logs=logs)

    def generalises(program: str | None) -> bool | None:
        if held_out is None:
            return None
        return program is not None and bool(held_out(tokens_of(program)[None]).solved[0])

    best = tally.best
    short = simplified(best.program, training) if best.solved else None
    record = Record(
        format_version=1,
        task=trial.task,
        **trial.names,
        seed=trial.seed,
        index=trial.index,
        length=settings.length,
        budget=settings.budget,
        batch_size=settings.programs_per_step,
        executed=tally.executed,
        batches=tally.executed // settings.programs_per_step,
        solved=best.solved,
        solves_held_out=generalises(best.program if best.solved else None),
        reward=best.reward,
        program=best.program,
        simplified=short,
        simplified_solves_held_out=generalises(short),
        solved_at=next((find.executed for find in tally.finds if find.solved), None),
        climb=[(find.executed, round(find.reward, 4)) for find in tally.finds],
    )
    shelf.put(trial, record)
    shutil.rmtree(folder)
    return record


@cache
def _scorers(task: str, settings: ScoringSettings) -> tuple[Scorer, Scorer | None]:
    if task == HILL:
        return hill.score_climbs, None
    problem = PROBLEMS[task]
    training, held_out = problem.training(), problem.held_out()
    judge = CaseScorer(held_out, problem.base, settings) if held_out else None
    return CaseScorer(training, problem.base, settings), judge
