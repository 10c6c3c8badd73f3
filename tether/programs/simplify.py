"""Making a solution short by taking out what it does not need."""

from collections.abc import Iterator
from itertools import batched, combinations

from tether.programs.language import lengths_of, tokens_of
from tether.programs.reward import Scorer

_AT_ONCE = 256


def simplified(program: str, scorer: Scorer) -> str:
    """Return a solution from which no stretch and no pair of tokens can be taken."""
    while (shorter := _first_solution(_cuts(program), len(program), scorer)) is not None:
        program = shorter
    return program


def _cuts(program: str) -> Iterator[str]:
    """Yield it without a stretch, the longest first; then without any two, such as brackets."""
    length = len(program)
    for size in range(length, 0, -1):
        yield from (program[:start] + program[start + size :] for start in range(length - size + 1))
    for first, second in combinations(range(length), 2):
        yield program[:first] + program[first + 1 : second] + program[second + 1 :]


def _first_solution(candidates: Iterator[str], width: int, scorer: Scorer) -> str | None:
    for some in batched(candidates, _AT_ONCE):
        programs = tokens_of("".join(one.ljust(width, "_") for one in some)).reshape(-1, width)
        if (solved := scorer(programs, lengths_of(programs)).solved).any():
            return some[solved.argmax()]
    return None
