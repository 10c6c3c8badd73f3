"""Cities from a file: TSPLIB, a table of coordinates, or a test set with an instance a line."""

__lazy_modules__ = ["tether.tables.formats"]

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from tether.errors import TetherError
from tether.routing import tsplib
from tether.routing.cities import Cities
from tether.routing.coordinates import HINT, count_axes, is_number, problem_of
from tether.routing.problem import Problem, check_count, coordinate
from tether.tables.delimited import find_layout
from tether.tables.formats import DELIMITED, SUFFIXES, read_tables
from tether.tables.grid import HEADER_WITHIN, rows_under
from tether.tables.table import Row
from tether.tables.text import read_lines, suffix

MAX_FILE_BYTES = 500_000_000
_SIGN_OF_TSPLIB = re.compile(r"\s*(EDGE_WEIGHT_TYPE|\w+_SECTION)", re.IGNORECASE)

Line = tuple[str, list[str]]


def read_problems(path: Path) -> list[Problem]:
    """Return the instances of a file. Only a test set has several."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise TetherError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB.")
    if (ending := suffix(path)) in SUFFIXES and ending not in DELIMITED:
        return [_from_table(path, ending)]
    if any(map(_SIGN_OF_TSPLIB.match, islice(read_lines(path), 10 * HEADER_WITHIN))):
        return [tsplib.read_problem(path)]
    if find_layout(path, count_axes)[0][0] >= 2:
        return [_from_table(path, ".csv")]
    return _from_lines(path)


def _from_table(path: Path, ending: str) -> Problem:
    tables = [table for table in read_tables(path, ending, count_axes) if not table.left_out]
    if len(tables) > 1:
        raise TetherError(f"{path} has cities in {' and '.join(repr(t.part) for t in tables)}.")
    return problem_of((row for table in tables for row in table.rows), path)


def _from_lines(path: Path) -> list[Problem]:
    """Read a file whose cells stand between spaces, or have no header."""
    lines = _lines(path)
    above: list[Line] = []
    for place, cells in lines:
        if count_axes(cells) >= 2:
            return [problem_of(rows_under(cells[cells[0] == "#" :], lines), path)]
        if sum(map(is_number, cells[:5])) >= 2 or len(above) == HEADER_WITHIN:
            break
        above.append((place, cells))
    else:
        raise TetherError(f"{path} has no cities, as no line has two numbers.")
    # A line that is shaped like the first city may be one with a typing error.
    unclear = [line for line in above if len(line[1]) == len(cells) and line[1][0] != "#"]
    lines = chain(unclear, [(place, cells)], lines)
    if len(cells) > 4:
        return _test_set(lines)
    problem = problem_of(_bare_rows(lines), path)
    for place, own in above:
        if len(own) == 1 and is_number(own[0]) and own[0] != str(len(problem.ids)):
            raise TetherError(
                f"{place}: {own[0]:.20} is no city, nor the count of {len(problem.ids)}."
            )
    return [problem]


def _lines(path: Path) -> Iterator[Line]:
    """Yield the cells of each line that is neither blank nor a `# remark`."""
    for number, line in enumerate(read_lines(path), start=1):
        cells = line.split()
        if separator := next((mark for mark in ";\t|," if mark in line), None):
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]
        if any(cells) and (not line.startswith("# ") or count_axes(cells) >= 2):
            yield f"{path}, line {number}", list(filter(None, cells))


def _bare_rows(lines: Iterable[Line]) -> Iterator[Row]:
    """Name the cells of lines of x and y, which may start with a name or with their number."""
    for count, (place, cells) in enumerate(lines):
        if not count:
            first, first_place = cells, place
        is_numbered = len(first) == 3 and is_number(first[0])
        if (
            len(cells) != len(first)
            or len(cells) > 3
            or (is_numbered and not _counts(first[0], cells[0], count))
        ):
            raise TetherError(
                f"{place}: {' '.join(cells)!r:.60} is not x and y, or an id, x and y. {HINT}"
            )
        if count == 1 and first == ["0", "1"] and "." in cells[0]:
            raise TetherError(f"{first_place}: 0 and 1 may be a city, or pandas' header. {HINT}")
        yield Row(place, dict(zip(("y", "x", "id"), reversed(cells), strict=False)))


def _counts(first: str, cell: str, count: int) -> bool:
    """Say whether a cell goes on counting from a first 0 or 1."""
    return bool(re.fullmatch("0*[01]", first)) and cell.lstrip("0") == str(
        int(first[-1]) + count
    ).lstrip("0")


def _test_set(lines: Iterable[Line]) -> list[Problem]:
    """Read lines of x y x y ..., each of which may go on with `output` and a closed tour."""
    problems: list[Problem] = []
    firsts = []
    for place, cells in lines:
        end = next((n for n, cell in enumerate(cells) if cell.lower() == "output"), len(cells))
        words, tour = cells[:end], cells[end + 1 :]
        count = len(problems[0].ids) if problems else len(words) // 2
        if len(words) != 2 * count:
            raise TetherError(
                f"{place} has {len(words)} numbers, but {count} cities need {2 * count}."
            )
        check_count(count, place)
        points = np.array([coordinate(word, place) for word in words]).reshape(-1, 2)
        ids, visits = np.arange(1, count + 1), tour[:-1] if tour[:1] == tour[-1:] else tour
        known = tsplib.indices_of(visits, ids, place) if tour else None
        problems.append(Problem(Cities(points), ids, known))
        firsts.append(words[0])
    if len(firsts) > 1 and not tour and all(_counts(firsts[0], c, n) for n, c in enumerate(firsts)):
        raise TetherError(f"{place}: the lines are numbered, so this seems to be a table. {HINT}")
    return problems
