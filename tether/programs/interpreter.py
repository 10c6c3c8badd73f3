"""Running BF, with the result and the step count of a plain interpreter, in far fewer steps.

Four random programs in five never end, and the rest spend their time counting a cell round. So
at a loop's end we mark the machine's state, and on coming back there we compare:

- With the pointer where it was, each round adds the same to each cell. Rounds take the same path
  until a tested cell reaches or leaves zero, and that many are skipped at once.
- With the pointer further right and the same cells around it, the loop runs off for ever.

Numba's cache does not notice an edit to another file, so compiled code calls none from one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple, Self

import numpy as np
from numba import njit, uintp

from tether.programs.language import (
    CLOSE,
    LEFT,
    MAX_BASE,
    MINUS,
    OPEN,
    PLUS,
    PRINT,
    READ,
    RIGHT,
    STEP_LIMIT,
    tokens_of,
)

# A mark that is not met again moves on after this many steps, and then after half as many more.
_FIRST_PATIENCE = 12
_NEVER = 2**30
_REFUSED = -1
# What each token does to the cell and to the pointer.
_CHANGES, _MOVES = np.zeros((2, READ + 1), np.int64)
_CHANGES[[PLUS, MINUS]] = _MOVES[[RIGHT, LEFT]] = 1, -1
# These allocate nothing, and counting references to their arrays would take a tenth of the time.
_inlined = njit(forceinline=True, error_model="numpy", _nrt=False)  # type: ignore[call-overload]


class Ragged(NamedTuple):
    """Lists of cell values, end to end. List `i` lies from `starts[i]` to `starts[i + 1]`."""

    values: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> Self:
        """Pack some lists."""
        values = np.array([value for one in lists for value in one], np.uint8)
        return cls(values, np.cumsum([0, *map(len, lists)]))


class Runs(NamedTuple):
    """What each program did. After a case that fails, the others are not run."""

    outputs: np.ndarray  # [programs, room], as much of each case's output as it was given room for
    printed: np.ndarray  # [programs, cases], the whole number of values
    have_ended: np.ndarray
    last_steps: np.ndarray


class Run(NamedTuple):
    """What one program did with one input."""

    output: list[int]
    steps: int
    status: Literal["success", "step-limit", "syntax-error"]


@dataclass(frozen=True)
class Interpreter:
    """A machine whose cells wrap at `base`. Unless it is `strict`, a lone bracket does nothing."""

    base: int = MAX_BASE
    step_limit: int = STEP_LIMIT
    strict: bool = False

    def run(self, program: str, given: Sequence[int] = ()) -> Run:
        """Run one program on one input."""
        tokens, room = tokens_of(program), np.array([0, self.step_limit])
        runs = self.run_all(tokens[None], np.array([len(tokens)]), Ragged.of([given]), room)
        if (steps := int(runs.last_steps[0])) == _REFUSED:
            return Run([], 0, "syntax-error")
        output = runs.outputs[0, : runs.printed[0, 0]].tolist()
        return Run(output, steps, "success" if runs.have_ended[0] else "step-limit")

    def run_all(
        self, programs: np.ndarray, lengths: np.ndarray, inputs: Ragged, room: np.ndarray
    ) -> Runs:
        """Run each row, up to its length, on each input. `room` has the start of each output."""
        rules = self.base, self.step_limit, _rounds_alike(self.base)
        # Made here, as Ctrl-C is a SystemError if it meets Numba returning several arrays.
        outputs = np.empty((len(programs), room[-1]), np.uint8)
        printed = np.zeros((len(programs), len(room) - 1), np.int64)
        steps = np.zeros(len(programs), np.int64)
        cases = inputs.values, inputs.starts, room
        _run_all(programs, lengths, cases, rules, self.strict, (outputs, printed, steps))
        return Runs(outputs, printed, (steps != _REFUSED) & (steps < self.step_limit), steps)


@cache
def _rounds_alike(base: int) -> np.ndarray:
    """Return for how many more rounds a test comes out the same, by [change per round, value]."""
    table, changes = np.full((base, base), _NEVER, np.int32), np.arange(base)
    for rounds in range(base, 0, -1):
        table[changes, -rounds * changes % base] = rounds - 1
    table[:, 0] = 0
    table[0] = _NEVER
    return table


@_inlined
def _pair_brackets(program: np.ndarray, partners: np.ndarray, opened: np.ndarray) -> bool:
    """Give each bracket its partner's place, and all else its own. Say whether all have one."""
    depth = lone = 0
    # Without branches, which random tokens would make the processor mispredict.
    for place, token in enumerate(program):
        closes = (token == CLOSE) & (depth > 0)
        partner = opened[uintp(depth)] if closes else place
        partners[uintp(place)], partners[uintp(partner)] = partner, place
        opened[uintp(depth + 1)] = place
        depth += (token == OPEN) - np.int64(closes)
        lone += (token == CLOSE) - np.int64(closes)
    return depth + lone == 0


@_inlined
def _rounds_to_skip(
    tape: np.ndarray, marked: np.ndarray, tests: np.ndarray, count: int, rounds_alike: np.ndarray
) -> int:
    """Return how many more rounds pass the first `count` tests as the last round did."""
    rounds = _NEVER
    for number in range(count):
        cell, value = tests[number, 0], tests[number, 1]
        # A negative change counts from the table's end, which is the same modulo the base.
        rounds = min(rounds, rounds_alike[np.int64(tape[cell]) - np.int64(marked[cell]), value])
    return rounds


@_inlined
def _runs_off(tape: np.ndarray, marked: np.ndarray, low: int, high: int, shift: int) -> bool:
    """Say whether the cells that the last round could see have only moved to the right."""
    if shift < 0 or low == 0:  # At the tape's edge, a `<` may have done nothing.
        return False
    while low <= high and marked[low] == tape[low + shift]:
        low += 1
    return low > high


@_inlined
def _execute(
    program: np.ndarray,
    partners: np.ndarray,
    given: np.ndarray,
    output: np.ndarray,
    memory: tuple[np.ndarray, np.ndarray, np.ndarray],
    rules: tuple[int, int, np.ndarray],
) -> tuple[int, int]:
    """Return the number of values printed and of steps. The memory is left as clear as it came."""
    tape, marked, tests = memory
    base, limit, rounds_alike = rules
    place = pointer = steps = read = printed = highest = 0
    # The state at the mark, and since then the lowest cell visited and the number of tests.
    mark, mark_pointer, mark_steps, mark_read, mark_printed = -1, 0, 0, 0, 0
    lowest = tested = due = 0
    patience = _FIRST_PATIENCE

    while place < len(program) and steps < limit:
        token, cell = program[uintp(place)], uintp(pointer)
        value = np.int64(tape[cell])
        steps += 1
        if token <= MINUS:  # Half of all steps, without a branch to mispredict.
            value += _CHANGES[token]
            tape[cell] = base - 1 if value < 0 else 0 if value == base else value
            pointer = max(pointer + _MOVES[token], 0)
            lowest, highest = min(lowest, pointer), max(highest, pointer)
        elif token == PRINT:
            if printed < len(output):
                output[uintp(printed)] = value
            printed += 1
        elif token == READ:
            tape[cell] = given[uintp(read)] if read < len(given) else 0
            read = min(read + 1, len(given))
            # Like a cell that tested zero, one that is overwritten must not change by the round.
            tests[uintp(tested), 0], tests[uintp(tested), 1] = pointer, 0
            tested += 1
        elif partners[uintp(place)] != place:
            tests[uintp(tested), 0], tests[uintp(tested), 1] = pointer, value
            tested += 1
            if token == OPEN and not value:
                place = partners[uintp(place)]
            elif token == CLOSE and value:
                place = partners[uintp(place)]
                is_back, moves_on = place == mark, steps >= due
                if is_back and (read > mark_read or mark_printed < min(printed, len(output))):
                    moves_on = True  # Input and output that count are never skipped.
                elif is_back and pointer == mark_pointer:
                    rounds = _rounds_to_skip(tape, marked, tests, tested, rounds_alike)
                    if rounds:
                        steps += rounds * (steps - mark_steps)
                        printed += rounds * (printed - mark_printed)
                        for other in range(lowest, highest + 1):
                            change = np.int64(tape[other]) - np.int64(marked[other])
                            tape[other] = (tape[other] + rounds * change) % base
                        mark, due, patience, moves_on = -1, 0, _FIRST_PATIENCE, False
                elif is_back and _runs_off(tape, marked, lowest, highest, pointer - mark_pointer):
                    steps = limit
                if moves_on:
                    mark, mark_pointer, mark_steps = place, pointer, steps
                    mark_read, mark_printed, lowest, tested = read, printed, pointer, 0
                    for other in range(highest + 1):
                        marked[other] = tape[other]
                    due, patience = steps + patience, min(patience + patience // 2, limit)
        place += 1

    for other in range(highest + 1):
        tape[other] = marked[other] = 0
    return printed, min(steps, limit)


@njit(cache=True, nogil=True, error_model="numpy")
def _run_all(
    programs: np.ndarray,
    lengths: np.ndarray,
    cases: tuple[np.ndarray, np.ndarray, np.ndarray],
    rules: tuple[int, int, np.ndarray],
    is_strict: bool,
    results: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    (inputs, starts, room), (outputs, printed, steps), limit = cases, results, rules[1]
    partners = np.zeros(programs.shape[1], np.int64)
    opened = np.zeros(programs.shape[1] + 2, np.int64)
    tape, marked = np.zeros(2 * limit + 2, np.uint8), np.zeros(limit + 1, np.uint8)
    memory = tape, marked, np.empty((limit, 2), np.uint32)
    for row in range(len(programs)):
        program = programs[row, : lengths[row]]
        if not _pair_brackets(program, partners, opened) and is_strict:
            steps[row] = _REFUSED
            continue
        for case in range(len(starts) - 1):
            given = inputs[starts[case] : starts[case + 1]]
            output = outputs[row, room[case] : room[case + 1]]
            printed[row, case], steps[row] = _execute(
                program, partners, given, output, memory, rules
            )
            if steps[row] == limit:
                break
