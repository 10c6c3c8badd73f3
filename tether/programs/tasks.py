"""The paper's 26 tasks, and those for tuning and for regression tests.

A 0 ends a list, as that is what reading past the input gives. So no list has one inside.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby, product
from math import inf
from random import Random

from tether.programs.language import MAX_BASE

TRAINING_CASES, HELD_OUT_CASES = 16, 1000
# The original's, so that the first tasks have its very cases.
_TRAINING_SEED = 6849275409234
_HELD_OUT_SEED = _TRAINING_SEED + 1
HILL = "test-hill-climb"

Values = Sequence[int]
Case = tuple[Values, Values]


class Dice(Random):
    """Draws from `random()` alone, whose stream is the same in every version of Python."""

    def between(self, low: int, high: int) -> int:
        """Draw a number. Both ends are included."""
        return low + int(self.random() * (high - low + 1))

    def values(self, fewest: int, most: int, high: int = 255, low: int = 1) -> list[int]:
        """Draw a length, and then a list of that length."""
        return [self.between(low, high) for _ in range(self.between(fewest, most))]

    def shuffled(self, values: Values) -> list[int]:
        """Return the values in a random order."""
        return sorted(values, key=lambda _: self.random())


@dataclass(frozen=True)
class Problem:
    """A function to find, and its inputs: the `fixed` ones, then others that are drawn."""

    target: Callable[[list[int]], Values]
    draw: Callable[[Dice], Values] | None
    fixed: Sequence[Values] = ()
    cases: int = TRAINING_CASES
    base: int = MAX_BASE
    possible_inputs: float = inf

    def training(self) -> list[Case]:
        """Return the cases that a search sees."""
        dice, inputs = Dice(_TRAINING_SEED), list(self.fixed)
        while self.draw and len(inputs) < self.cases:
            inputs.append(self.draw(dice))
        return [(list(given), self.target(list(given))) for given in inputs]

    def held_out(self) -> list[Case]:
        """Return other cases, all different. Where training covers every input, there are none."""
        dice, seen = Dice(_HELD_OUT_SEED), {tuple(given) for given, _ in self.training()}
        cases: list[Case] = []
        while self.draw and len(cases) < HELD_OUT_CASES and len(seen) < self.possible_inputs:
            if tuple(given := list(self.draw(dice))) not in seen:
                seen.add(tuple(given))
                cases.append((given, self.target(given)))
        return cases


def _lists(most: int, high: int = 255) -> Callable[[Dice], Values]:
    return lambda dice: dice.values(1, most, high)


def _with_a_one(dice: Dice, most: int = 6, high: int = 255) -> list[int]:
    values = dice.values(1, most, high, low=2)
    values[dice.between(0, len(values) - 1)] = 1
    return values


def _with_ones(dice: Dice) -> Values:
    length, ones = dice.between(2, 6), dice.between(0, 6)
    return dice.shuffled([1] * ones + [dice.between(2, 26) for _ in range(length - ones)])


def _numbered_lists(dice: Dice) -> Values:
    lists = [[*dice.values(0, 3), 0] for _ in range(dice.between(1, 6))]
    return [dice.between(1, len(lists)), *(value for one in lists for value in one)]


def _span_of_a_list(dice: Dice) -> Values:
    values = dice.values(2, 15)
    start, end = sorted(dice.between(0, len(values) - 1) for _ in range(2))
    return [start, end - start, *values, 0]


def _runs(dice: Dice) -> Values:
    values = dice.shuffled(range(1, 7))[: dice.between(1, 4)]
    return [*(value for value in values for _ in range(dice.between(1, 4))), 0]


def _nth_list(values: list[int], number: int) -> Values:
    """Return a list with its 0, counting from 1."""
    for _ in range(number - 1):
        values = values[values.index(0) + 1 :]
    return values[: values.index(0) + 1]


def _riffled(x: list[int]) -> Values:
    pairs = [value for pair in zip(x[::-1], x, strict=True) for value in pair]
    return pairs[: len(x)] + [0] * (len(x) % 2)


_PAIRS = [(4, 0), (0, 5), (1, 2), (67, 21), (55, 56), (128, 33), (221, 251), (130, 127), (255, 1)]
_TO_COUNT = [(10, 0), (1, 0), (1, 1, 0), (9, 4, 19, 11, 5, 0), (24, 11, 26, 1, 15, 0)]
_TRUTH_TABLE = (1, 0, 0, 1, 1, 0, 1, 0)

PAPER = {
    "reverse": Problem(lambda x: [*x[::-1], 0], _lists(6)),
    "remove-char": Problem(lambda x: [*(v for v in x if v != 1), 0], _with_a_one),
    "count-char": Problem(lambda x: [x.count(1)], _with_ones, _TO_COUNT, base=27),
    "add": Problem(lambda x: [sum(x) % 256, 0], lambda d: d.values(2, 2, low=0), _PAIRS, cases=9),
    "bool-logic": Problem(
        lambda x: [_TRUTH_TABLE[4 * x[0] + 2 * x[1] + x[2]]],
        None,
        list(product((0, 1), repeat=3)),
        base=2,
    ),
    "print-hello": Problem(lambda _: [8, 5, 12, 12, 15], None, [()], base=27),
    "echo-twice": Problem(lambda x: [*x, 0] * 2, _lists(6)),
    "echo-thrice": Problem(lambda x: [*x, 0] * 3, _lists(6)),
    "copy-reverse": Problem(lambda x: [*x, 0, *x[::-1], 0, *x, 0], _lists(6)),
    "zero-cascade": Problem(
        lambda x: [w for i, v in enumerate(x) for w in [v] + [0] * i], _lists(6)
    ),
    "shift-left": Problem(lambda x: [*x[1:], x[0], 0], _lists(6)),
    "shift-right": Problem(lambda x: [x[-1], *x[:-1], 0], _lists(6)),
    "cascade": Problem(
        lambda x: [*(v for i, v in enumerate(x) for _ in range(i + 1)), 0], _lists(6, 19)
    ),
    "riffle": Problem(_riffled, _lists(8, 19)),
    "unriffle": Problem(lambda x: [*x[1::2], *x[::2][::-1], 0], _lists(8, 19)),
    "echo-alternating": Problem(lambda x: [*x[::2], *x[1::2], 0], _lists(8, 19)),
    "middle-char": Problem(lambda x: [x[len(x) // 2] if len(x) % 2 else 0], _lists(10)),
    "remove-last": Problem(lambda x: [*x[:-1], 0], _lists(6, 19)),
    "remove-last-two": Problem(lambda x: [*x[:-2], 0], _lists(6, 9)),
    "echo-half": Problem(lambda x: [*x[: len(x) // 2], 0], _lists(9, 19)),
    "length": Problem(lambda x: [len(x)], _lists(14)),
    "echo-second-seq": Problem(
        lambda x: _nth_list(x, 2), lambda dice: [*dice.values(1, 5), 0, *dice.values(1, 5), 0]
    ),
    "echo-nth-seq": Problem(lambda x: _nth_list(x[1:], x[0]), _numbered_lists),
    "substring": Problem(lambda x: x[2:][x[0] : x[0] + x[1]], _span_of_a_list),
    "divide-2": Problem(lambda x: [x[0] // 2], lambda d: [d.between(0, 255)], possible_inputs=256),
    "dedup": Problem(lambda x: [value for value, _ in groupby(x)], _runs),
}

_TO_REVERSE = [(7,), (6, 2), (5, 1, 10), (8, 6, 5, 15), (10, 12, 5, 2, 7)]
_TO_THIN = [
    (1,),
    (20, 1),
    (1, 13),
    (6, 1, 17),
    (1, 11, 24),
    (2, 16, 21, 1),
    (18, 1, 12, 26, 7),
    (9, 10, 22, 1, 4),
]
TUNING = {
    "reverse-tune": Problem(
        lambda x: [*x[-2::-1], 0],
        lambda dice: [*dice.values(1, 5), 0],
        [(*values, 0) for values in _TO_REVERSE],
        cases=len(_TO_REVERSE),
    ),
    "remove-char-tune": Problem(
        lambda x: [value for value in x if value != 1],
        lambda dice: [*_with_a_one(dice, 5, 26), 0],
        [(*values, 0) for values in _TO_THIN],
        cases=len(_TO_THIN),
        base=27,
    ),
}
PROBLEMS = PAPER | TUNING
TASKS = [*PROBLEMS, HILL]
SETS = {"paper": list(PAPER), "tuning": list(TUNING), "regression": ["reverse", HILL]}
