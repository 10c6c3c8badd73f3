import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.programs import oracle
from tether.programs.interpreter import Interpreter
from tether.programs.language import lengths_of, random_programs, text_of, tokens_of
from tether.programs.reward import CaseScorer
from tether.programs.settings import ScoringSettings
from tether.programs.tasks import PROBLEMS

# Loops that nest and close, which uniform text rarely has.
LOOPY = st.recursive(
    st.text("><+-.,", max_size=6),
    lambda inner: st.lists(inner | inner.map("[{}]".format), min_size=2, max_size=4).map("".join),
    max_leaves=10,
)


def scored(program, cases, base=256, **settings):
    scores = CaseScorer(cases, base, ScoringSettings(**settings))(tokens_of(program)[None])
    return scores.rewards[0], scores.solved[0]


@pytest.mark.parametrize(
    ("program", "machine", "given", "run"),
    [
        ("-.+.", {}, [], ([255, 0], 4, "success")),
        ("-.++.", {"base": 27}, [], ([26, 1], 5, "success")),
        ("+<<+.>.", {}, [], ([2, 0], 7, "success")),
        (",.,.+,.", {}, [7], ([7, 0, 0], 7, "success")),
        ("+].[+.", {}, [], ([1, 2], 6, "success")),
        ("+].[+.", {"strict": True}, [], ([], 0, "syntax-error")),
        ("[[.]+.", {"strict": True}, [], ([], 0, "syntax-error")),
        ("[[.]+.", {}, [], ([1], 4, "success")),
        ("++[.-]", {"strict": True}, [], ([2, 1], 9, "success")),
        ("+_.", {}, [], ([1], 3, "success")),
        ("+.[]", {}, [], ([1], 5000, "step-limit")),
        ("++.", {"step_limit": 3}, [], ([2], 3, "step-limit")),
        ("++.", {"step_limit": 4}, [], ([2], 3, "success")),
        ("", {}, [], ([], 0, "success")),
    ],
)
def test_runs_as_the_original_interpreter_did(program, machine, given, run):
    assert Interpreter(**machine).run(program, given) == run


@given(LOOPY, st.sampled_from([2, 3, 27, 256]), st.integers(1, 3000), st.data())
def test_output_and_steps_are_those_of_a_plain_interpreter(program, base, limit, data):
    given = data.draw(st.lists(st.integers(0, base - 1), max_size=5))
    output, steps, status = Interpreter(base, limit).run(",+" + program, given)
    assert (output, steps, status == "success") == oracle.run(",+" + program, given, base, limit)


@given(LOOPY | st.text("><+-[].,", max_size=100), st.sampled_from(list(PROBLEMS)))
def test_rewards_are_those_of_a_plain_scorer(program, task):
    cases, base = PROBLEMS[task].training(), PROBLEMS[task].base
    assert scored(program, cases, base) == pytest.approx(oracle.reward(program, cases, base))


@pytest.mark.parametrize(("task", "length"), [("count-char", 30), ("bool-logic", 60), ("add", 20)])
def test_thousands_of_random_programs_get_the_plain_reward(task, length):
    """In one batch, so that whatever one program left on the tape would show in the next."""
    cases, base = PROBLEMS[task].training()[:4], PROBLEMS[task].base
    programs = random_programs(np.random.default_rng(0), 2000, length)
    scores = CaseScorer(cases, base, ScoringSettings(step_limit=800))(programs)
    expected = [oracle.reward(text_of(row), cases, base, limit=800)[0] for row in programs]
    np.testing.assert_allclose(scores.rewards, expected, atol=1e-12)


def test_a_skipped_loop_ends_on_the_very_step_of_the_limit():
    program = "-[>+.<-]>."
    steps = oracle.run(program)[1]
    assert scored(program, [([], [1])], step_limit=steps)[0] == -0.5
    assert scored(program, [([], [1])], step_limit=steps + 1)[0] == (1 - 255) / 4


@pytest.mark.parametrize(
    ("distance", "output", "score"),
    [
        ("absolute", "+++.++.", 0.661458),
        ("absolute", "+++.----.", 1 - (254 + 256) / 768),
        ("circular", "+++.----.", 1 - (2 + 256) / 768),
        ("logarithmic", "+++.----.", 1 - (np.log(3) / np.log(130) + 1) / 3),
    ],
)
def test_a_wrong_output_scores_by_its_distance(distance, output, score):
    reward, solved = scored(output, [([], [3, 1, 0])], distance=distance)
    assert (4 * reward, solved) == (pytest.approx(score, abs=1e-6), False)


def test_a_failure_outranks_a_program_that_prints_too_much():
    cases = PROBLEMS["reverse"].training()
    assert scored("+[]", cases)[0] == scored("]", cases, strict=True)[0] == -1 / 32
    assert scored("-[.-]", cases)[0] < -1


def test_a_shorter_solution_gets_a_higher_bonus():
    programs = np.stack([tokens_of(text) for text in (",._+[]....", ",+-._+[]..", ",+-+-+-+-.")])
    scores = CaseScorer([([5], [5])], 256, ScoringSettings())(programs, lengths_of(programs))
    assert scores.solved.all()
    assert scores.rewards * 4 == pytest.approx([3.7, 3.5, 3])
