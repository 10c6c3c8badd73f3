"""Scoring programs, and whole searches, against plain Python and a plain PyTorch loop."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial

import numpy as np
import torch

from benchmarks import plain_searches
from benchmarks.command import Outcome, options, positive, run_cases
from benchmarks.race import OURS, Runner, race
from tests.programs import oracle
from tether.errors import TetherError
from tether.programs.language import random_programs, text_of
from tether.programs.reward import CaseScorer
from tether.programs.search import search
from tether.programs.settings import ScoringSettings, SearchSettings
from tether.programs.tasks import PROBLEMS

# Each one's preset, whose budget is a round.
CASES = {
    "score": "rand-4K",
    "rand": "rand-4K",
    "ga": "ga-4K",
    "pg": "pg-2560",
    "topk": "topk-2560",
    "pg-topk": "pg-topk-2560",
}


def _scoring(
    task: str, settings: SearchSettings, is_ours: bool, rounds: Iterator[int]
) -> list[float]:
    problem = PROBLEMS[task]
    cases, rewards = problem.training(), []
    scorer = CaseScorer(cases, problem.base, ScoringSettings())
    for seed in rounds:
        programs = random_programs(np.random.default_rng(seed), settings.budget, settings.length)
        if is_ours:
            rewards += scorer(programs).rewards.tolist()
        else:
            rewards += [oracle.reward(text_of(row), cases, problem.base)[0] for row in programs]
    return rewards


def _searching(
    task: str, settings: SearchSettings, threads: int | None, rounds: Iterator[int]
) -> None:
    """Search with a peer on so many threads, or else with Tether, which uses one."""
    problem = PROBLEMS[task]
    scorer = CaseScorer(problem.training(), problem.base, ScoringSettings())
    torch.set_num_threads(threads or 1)
    for seed in rounds:
        if threads is None:
            if search(scorer, settings, seed).best.solved:
                raise TetherError("A search ended early, so the work differs. Name a harder task.")
        elif settings.is_neural:
            plain_searches.neural_search(scorer, settings, seed)
        elif settings.method == "ga":
            plain_searches.genetic_search(problem, settings, seed)
        else:
            plain_searches.random_search(problem, settings, seed)


def run(case: str, given: Namespace) -> Outcome:
    """Race one case."""
    settings = SearchSettings(preset=CASES[case], length=given.length)
    runners: dict[str, Runner]
    if case == "score":
        runners = {n: partial(_scoring, given.task, settings, n == OURS) for n in (OURS, "Python")}
    else:
        peers = {"PyTorch": 1, "PyTorch, 2 threads": 2} if settings.is_neural else {"Python": 1}
        threads = {OURS: None, **peers}
        runners = {
            name: partial(_searching, given.task, settings, n) for name, n in threads.items()
        }
    results = race(runners, given.rounds)
    if case == "score" and not np.allclose(results[OURS].output, results["Python"].output):
        raise TetherError("The rewards differ.")
    rate = settings.budget / np.median(results[OURS].seconds)
    return results, dict.fromkeys(runners, f"ours: {rate:,.0f} programs a second")


if __name__ == "__main__":
    parser = options(__doc__, CASES, reads_corpus=False)
    parser.add_argument("--task", choices=PROBLEMS, default="reverse")
    parser.add_argument("--length", type=positive, default=100)
    run_cases(parser, run)
