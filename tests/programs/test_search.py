from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from tests.programs import oracle
from tether.programs import hill
from tether.programs.genetic import mutate, next_generation
from tether.programs.language import random_programs, text_of, tokens_of
from tether.programs.reward import CaseScorer, Scores
from tether.programs.search import search
from tether.programs.settings import ScoringSettings, SearchSettings
from tether.programs.simplify import simplified
from tether.programs.tally import Tally
from tether.programs.tasks import PAPER
from tether.rl.checkpoints import Checkpoints
from tether.rl.settings import ComputeSettings


def scorer_of(cases):
    return CaseScorer(cases, 256, ScoringSettings())


def near(text):
    """Reward each token in its place. Chance would need 8 ** len(text) tries."""

    def score(programs, _=None):
        shares = (programs == tokens_of(text)).mean(1)
        return Scores(shares, shares == 1)

    return score


@pytest.mark.parametrize(
    "stated",
    [
        {"preset": "pg-30K", "entropy_weight": 0.005},
        {"preset": "pg-30K", "entropy_weight": 0.005, "baseline": "value"},
        {"preset": "pg-30K", "entropy_weight": 0.005, "replay_share": 0.25},
        {"preset": "pg-topk-30K"},
        {"preset": "topk-30K"},
        {"preset": "topk-30K", "workers": 2},
        {"preset": "topk-0ent-30K"},
        {"preset": "ga-30K"},
    ],
    ids=str,
)
def test_each_method_finds_one_program_in_sixteen_million(stated):
    settings = SearchSettings(length=8, learning_rate=5e-3, **stated)
    tally = search(near("+>-.,<[]"), settings, seed=0)
    assert (tally.best.program, tally.best.solved) == ("+>-.,<[]", True)
    assert tally.executed < settings.budget
    assert tally.executed - tally.best.executed < settings.programs_per_step


def test_the_genetic_algorithm_climbs_higher_than_chance():
    bred, drawn = (
        search(hill.score_climbs, SearchSettings(preset=preset, length=24, mutation=0.03), seed=0)
        for preset in ("ga-10K", "rand-10K")
    )
    assert bred.best.reward > 3 > drawn.best.reward


def test_random_search_counts_as_if_it_went_one_by_one():
    cases, draws = [([7], [8])], np.random.default_rng(3)
    stream = (text_of(row) for _ in range(99) for row in random_programs(draws, 500, 3))
    expected = next((n, p) for n, p in enumerate(stream, 1) if oracle.reward(p, cases)[1])
    best = search(scorer_of(cases), SearchSettings(preset="rand", length=3), seed=3).best
    assert (best.executed, best.program) == expected


@pytest.mark.parametrize(("method", "spent"), [("rand", 1050), ("ga", 1000), ("pg", 1024)])
def test_no_search_passes_its_budget_and_each_reports_its_best(method, spent):
    cases = PAPER["reverse"].training()
    tally = search(scorer_of(cases), SearchSettings(preset=f"{method}-1050", length=9), seed=0)
    assert tally.executed == spent
    assert 0 < tally.best.reward == pytest.approx(oracle.reward(tally.best.program, cases)[0])


def test_simplification_goes_on_to_the_shortest_solution():
    settings = SearchSettings(preset="simpl-6400", length=12, learning_rate=5e-3)
    tally = search(scorer_of([([7], [8]), ([1], [2])]), settings, seed=0)
    solutions = [find.program for find in tally.finds if find.solved]
    assert (tally.executed, solutions[-1]) == (6400, ",+.")
    assert len(solutions[0]) > 3


def test_a_solution_outranks_a_higher_reward():
    tally, programs = Tally(), np.stack([tokens_of("+"), tokens_of("-")])
    tally.add(programs, Scores(np.array([0.9, 0.8]), np.array([False, True])))
    tally.add(programs, Scores(np.array([0.95, 0.1]), np.array([False, False])))
    assert tally.best.program == "-"


@pytest.mark.parametrize(
    "stated",
    [
        {"preset": "rand-9000"},
        {"preset": "ga-2000"},
        {"preset": "pg-topk-1000", "workers": 2, "replay_share": 0.5, "replay_capacity": 99},
    ],
    ids=str,
)
def test_an_interrupted_search_ends_as_an_unbroken_one(stated, tmp_path):
    settings = SearchSettings(length=10, learning_rate=0.03, **stated)
    scorer, seen = scorer_of(PAPER["reverse"].training()), []

    def recorded(programs, lengths=None):
        seen.append(programs.tobytes())
        return scorer(programs, lengths)

    def fail(tally):
        if tally.batches == 8:
            raise RuntimeError

    unbroken, whole = search(recorded, settings, 0), seen.copy()
    checkpoints = Checkpoints(tmp_path, ComputeSettings(checkpoint_seconds=0))
    with pytest.raises(RuntimeError):
        search(recorded, settings, 0, Tally(fail), checkpoints)
    seen.clear()
    resumed = search(recorded, settings, 0, checkpoints=checkpoints)
    assert resumed.state_dict() == unbroken.state_dict()
    assert sorted(seen) == sorted(whole[8 - settings.workers :])


def test_mutations_come_with_the_chances_of_the_papers_operators():
    def outcomes(text, place):
        before, after = text[:place], text[place + 1 :]
        for token in "><+-[].,":
            deleted = [token + before + after, before + after + token]
            inserted = [before + token + text[place:-1], before[1:] + token + text[place:]]
            yield from inserted if 0 < place < len(text) - 1 else deleted
            yield from [*deleted, text[1:] + text[0], text[-1] + text[:-1]]
            yield from [before + token + after] * 2

    chances = {"><+": 1.0}
    for place in range(3):
        later = Counter({text: chance * 0.6 for text, chance in chances.items()})
        for text, chance in chances.items():
            for outcome in outcomes(text, place):
                later[outcome] += chance * 0.4 / 64
        chances = later
    draws, programs = np.random.default_rng(0), np.tile(tokens_of("><+"), (50_000, 1))
    for program in programs:
        mutate(program, 0.4, draws)
    seen = Counter(map(text_of, programs))
    common = [text for text, chance in chances.items() if chance > 0.001]
    counts = np.array([[seen[text], 50_000 * chances[text]] for text in common]).T
    assert chisquare(*np.column_stack([counts, 50_000 - counts.sum(1)])).pvalue > 0.01


def test_elites_differ_and_parents_are_drawn_by_reward():
    programs = np.repeat(np.array([1, 2, 3], np.uint8), 4000).reshape(-1, 4)
    rewards, draws = np.repeat([-5, 0.35, 0.15], 1000), np.random.default_rng(0)
    copied, crossed = (
        next_generation(
            programs, rewards, SearchSettings(preset="ga", mutation=0, crossover=c), draws
        )
        for c in (0, 1)
    )
    assert copied[:2].tolist() == [[2] * 4, [3] * 4]
    assert chisquare(np.bincount(copied[2:, 0])[1:], np.array([1, 8, 4]) * 2998 / 13).pvalue > 0.01
    first, second = crossed[2::2], crossed[3::2]
    assert (np.ptp(first + second, axis=1) == 0).all()
    assert set(np.count_nonzero(np.diff(first), axis=1)) == {0, 1}


def test_simplifying_leaves_a_solution_from_which_no_token_can_go():
    cases = PAPER["reverse"].training()
    padded = "]<<>+-[.]," + "[>+-,]<[[.<]]" + "><.>>[-]["
    assert oracle.reward(padded, cases)[1]
    short = simplified(padded, scorer_of(cases))
    assert short == ">,[>,]<[.<]."
    assert simplified("+.", scorer_of([([], [1])])) == "+."
    assert simplified("+-", scorer_of([([1], [])])) == ""
