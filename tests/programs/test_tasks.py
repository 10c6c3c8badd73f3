import numpy as np
import pytest

from tests.programs import oracle
from tether.programs.hill import score_climbs
from tether.programs.tasks import PAPER, PROBLEMS

EXAMPLES = {
    "reverse": ([4, 5, 6], [6, 5, 4, 0]),
    "remove-char": ([4, 1, 6], [4, 6, 0]),
    "count-char": ([1, 4, 1], [2]),
    "add": ([221, 251], [216, 0]),
    "bool-logic": ([0, 1, 1], [1]),
    "print-hello": ([], [8, 5, 12, 12, 15]),
    "echo-twice": ([4, 5], [4, 5, 0, 4, 5, 0]),
    "echo-thrice": ([4], [4, 0, 4, 0, 4, 0]),
    "copy-reverse": ([4, 5], [4, 5, 0, 5, 4, 0, 4, 5, 0]),
    "zero-cascade": ([4, 5, 6], [4, 5, 0, 6, 0, 0]),
    "shift-left": ([4, 5, 6], [5, 6, 4, 0]),
    "shift-right": ([4, 5, 6], [6, 4, 5, 0]),
    "cascade": ([4, 5, 6], [4, 5, 5, 6, 6, 6, 0]),
    "riffle": ([1, 2, 3, 4, 5], [5, 1, 4, 2, 3, 0]),
    "unriffle": ([5, 1, 4, 2, 3], [1, 2, 3, 4, 5, 0]),
    "echo-alternating": ([1, 2, 3, 4, 5], [1, 3, 5, 2, 4, 0]),
    "middle-char": ([4, 5, 6], [5]),
    "remove-last": ([4, 5, 6], [4, 5, 0]),
    "remove-last-two": ([4, 5, 6], [4, 0]),
    "echo-half": ([1, 2, 3, 4, 5], [1, 2, 0]),
    "length": ([4, 5, 6], [3]),
    "echo-second-seq": ([4, 0, 5, 6, 0], [5, 6, 0]),
    "echo-nth-seq": ([3, 4, 0, 0, 5, 6, 0, 7, 0], [5, 6, 0]),
    "substring": ([1, 2, 4, 5, 6, 7, 0], [5, 6]),
    "divide-2": ([7], [3]),
    "dedup": ([4, 4, 2, 5, 5, 0], [4, 2, 5, 0]),
    "reverse-tune": ([6, 2, 0], [2, 6, 0]),
    "remove-char-tune": ([6, 1, 17, 0], [6, 17, 0]),
}
SOLUTIONS = {
    "reverse": ">,[>,]<[.<].",
    "remove-char": ",[-[+.[-]],].",
    "add": ",>,[-<+>]<.>.",
    "echo-twice": ">,[.>,].<[<]>[.>].",
    "shift-left": ",>,[.,]<.>.",
    "remove-last": ",>,[<.>>,].",
    "length": ",[>+<,]>.",
    "echo-second-seq": ",[,],[.,].",
    "echo-nth-seq": ",-[>,[,]<-],[.,].",
    "reverse-tune": ">,[>,]<[.<].",
}


def test_each_task_maps_an_example_as_the_paper_describes():
    assert {task: (x, PROBLEMS[task].target(x)) for task, (x, _) in EXAMPLES.items()} == EXAMPLES
    assert (len(PAPER), set(EXAMPLES)) == (26, set(PROBLEMS))
    assert PAPER["riffle"].target([1, 2, 3, 4]) == [4, 1, 3, 2]
    assert PAPER["middle-char"].target([4, 5]) == [0]


def test_the_first_case_is_the_originals():
    assert PAPER["reverse"].training()[0][0] == [50, 175, 243, 103, 40]


def test_held_out_cases_are_new_and_all_values_fit_a_cell():
    unusual = {"add": (9, 1000), "bool-logic": (8, 0), "print-hello": (1, 0)}
    unusual |= {"reverse-tune": (5, 1000), "remove-char-tune": (8, 1000)}
    for task, problem in PROBLEMS.items():
        training, held_out = problem.training(), problem.held_out()
        seen, new = ({tuple(given) for given, _ in cases} for cases in (training, held_out))
        usual = (16, 256 - len(seen) if task == "divide-2" else 1000)
        assert (len(training), len(new - seen)) == unusual.get(task, usual), task
        assert len(held_out) == len(new - seen)
        values = {value for case in training + held_out for side in case for value in side}
        assert values <= set(range(problem.base)), task


@pytest.mark.parametrize("task", SOLUTIONS)
def test_a_known_solution_solves_all_cases(task):
    cases = PROBLEMS[task].training() + PROBLEMS[task].held_out()[:200]
    assert oracle.reward(SOLUTIONS[task], cases, PROBLEMS[task].base) == (1, True)


@pytest.mark.parametrize(
    ("digits", "reward"),
    [
        ("123456787654321851642183", 8),
        ("123456183", 3),
        ("123456183" + "11", 3 - 2 / 3),
        ("123456787654321851642183" + "1234", 7),
        ("123457", 2 - 1 / 12),
        ("823", 1 - 1 / 12),
        ("123" + "3", 2 - 8 / 12),
        ("123" + "0456", 1),
    ],
)
def test_the_hill_is_climbed_by_triples(digits, reward):
    rewards, solved = score_climbs(np.array([list(map(int, digits))], np.uint8))
    assert (rewards[0], solved[0]) == (pytest.approx(reward), reward == 8)
