"""The genetic algorithm's step from one generation to the next."""

import numpy as np
from numba import njit, uintp

from tether.programs.language import READ, RIGHT
from tether.programs.settings import ELITES, SearchSettings

# Added to each reward, so that any program may be a parent.
LEAST_WEIGHT = 0.05


def next_generation(
    programs: np.ndarray, rewards: np.ndarray, settings: SearchSettings, draws: np.random.Generator
) -> np.ndarray:
    """Return the elites, then the children. So the elites are the best that were ever seen."""
    return _breed(programs, rewards, settings.crossover, settings.mutation, draws)


@njit(forceinline=True)
def _below(count: int, draws: np.random.Generator) -> int:
    return int(draws.random() * count)


@njit(forceinline=True)
def _move(program: np.ndarray, source: int, target: int, token: int) -> None:
    """Take out the token at `source`, and put `token` in so that it lands at `target`."""
    one = uintp(1)  # With unsigned indices, these loops move many tokens at once.
    for step in range(target - source):
        program[uintp(source + step)] = program[uintp(source + step) + one]
    for step in range(source - target):
        program[uintp(source - step)] = program[uintp(source - step) - one]
    program[target] = token


@njit(cache=True)
def mutate(program: np.ndarray, rate: float, draws: np.random.Generator) -> None:
    """At each position, by chance, insert, delete, rotate or replace."""
    if not rate:
        return
    last, place, scale = len(program) - 1, -1, -1 / np.log1p(-rate)
    while True:
        # The gaps between mutations are geometric, which saves a draw for each position.
        place += 1 + int(min(draws.standard_exponential() * scale, len(program)))
        if place > last:
            return
        choice = _below(4 * 2 * READ, draws)
        kind, at_the_back, token = choice % 4, choice // 4 % 2, RIGHT + choice // 8
        end = last if at_the_back else 0
        if kind == 0 and 0 < place < last:
            _move(program, end, place if at_the_back else place - 1, token)
        elif kind <= 1:
            _move(program, place, end, token)
        elif kind == 2:
            _move(program, end, last - end, program[end])
        else:
            program[place] = token


@njit(cache=True, nogil=True, error_model="numpy")
def _breed(
    programs: np.ndarray,
    rewards: np.ndarray,
    crossover: float,
    mutation: float,
    draws: np.random.Generator,
) -> np.ndarray:
    count, length = programs.shape
    born, left = np.empty_like(programs), rewards.copy()
    for row in range(ELITES):
        best = left.argmax()
        born[row] = programs[best]
        for other in range(count):
            if left[other] == rewards[best] and (programs[other] == born[row]).all():
                left[other] = -np.inf
    sums = (np.maximum(rewards, 0) + LEAST_WEIGHT).cumsum()
    for row in range(ELITES, count):
        parent = np.searchsorted(sums, draws.random() * sums[-1])
        for place in range(length):
            born[row, place] = programs[parent, place]
    for row in range(ELITES, count - 1, 2):
        if draws.random() < crossover:
            cut = _below(length, draws)
            first, second = born[row, cut:], born[row + 1, cut:]
            for place in range(len(first)):
                first[place], second[place] = second[place], first[place]
    for row in range(ELITES, count):
        mutate(born[row], mutation, draws)
    return born
