"""Cities from a file: TSPLIB, a table of coordinates, or a test set with an instance a line."""

__lazy_modules__ = ["tether.tables.formats"]

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from tether.errors import TetherError
from tether.routing import tsplib
from tether.routing.cities import Cities
from tether.routing.problem import Problem, check_count, coordinate
from tether.routing.search.distances import SPHERE
from tether.tables.delimited import find_layout
from tether.tables.formats import DELIMITED, SUFFIXES, read_tables
from tether.tables.grid import HEADER_WITHIN
from tether.tables.table import Row, column_key, is_blank
from tether.tables.text import read_lines, suffix

MAX_FILE_BYTES = 500_000_000
_AXES = {
    "x": r"x( ?coord(inate)?)?|easting",
    "y": r"y( ?coord(inate)?)?|northing",
    "latitude": r"lat(itude)?",
    "longitude": r"lon(g|gitude)?|lng",
}
_SIGN_OF_TSPLIB = re.compile(r"\s*(DIMENSION\s*:|EDGE_WEIGHT_TYPE|\w+_SECTION)", re.IGNORECASE)
_HINT = "Name the columns x and y, or latitude and longitude."

# Where it stands, and its two coordinates as written.
Pair = tuple[str, Any, Any]


def read_problems(path: Path) -> list[Problem]:
    """Return the instances of a file. Only a test set has several."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise TetherError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB.")
    if (ending := suffix(path)) in SUFFIXES and ending not in DELIMITED:
        return [_from_table(path, ending)]
    if any(_SIGN_OF_TSPLIB.match(line) for _, line in islice(_lines(path), 10 * HEADER_WITHIN)):
        return [tsplib.read_problem(path)]
    if find_layout(path, _count_axes)[0][0] >= 2:
        return [_from_table(path, ".csv")]
    first = next((line.split() for _, line in _lines(path)), [])
    if len(first) > 4 and all(map(_is_number, first[:4])):
        return _test_set(path)
    return [_problem(list(_bare_pairs(path)), path)]


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(read_lines(path), start=1):
        if line.strip(" \t\n,;") and not line.startswith("#"):
            yield f"{path}, line {number}", line.strip()


def _axis(name: object) -> str | None:
    key = re.sub(r"\s*[(\[].*", "", column_key(str(name)))  # Without a unit.
    return next((axis for axis, names in _AXES.items() if re.fullmatch(names, key)), None)


def _count_axes(names: Sequence[str]) -> int:
    return len(set(map(_axis, names)) - {None})


def _from_table(path: Path, ending: str) -> Problem:
    tables = [table for table in read_tables(path, ending, _count_axes) if not table.left_out]
    if len(tables) > 1:
        raise TetherError(f"{path} has cities in {' and '.join(repr(t.part) for t in tables)}.")
    pairs: list[Pair] = []
    columns: list[str] = []
    for row in (row for table in tables for row in table.rows):
        columns = columns or _columns(row)
        pairs.append((row.place, row.cells.get(columns[0]), row.cells.get(columns[1])))
        check_count(len(pairs), path)
    return _problem(pairs, path, is_geographic=bool(columns) and _axis(columns[0]) == "latitude")


def _columns(row: Row) -> list[str]:
    names = row.header or tuple(row.cells)
    found = sorted((axis, name) for name in names if (axis := _axis(name)))
    if [axis for axis, _ in found] not in (["x", "y"], ["latitude", "longitude"]):
        raise TetherError(
            f"{row.place}: which of {list(names)!s:.200} are the coordinates? {_HINT}"
        )
    return [name for _, name in found]


def _bare_pairs(path: Path) -> Iterator[Pair]:
    """Yield lines of x and y, which may start with a name or with their number."""
    names: list[str] = []
    for count, (place, line) in enumerate(_lines(path)):
        check_count(count + 1, path)
        separator = next((mark for mark in ";\t|," if mark in line), " ")
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        while is_blank(cells[-1]):
            cells.pop()
        if not count and list(map(_axis, cells[-2:])) == ["x", "y"]:
            continue
        names.append(cells[0] if len(cells) == 3 else "")
        first, is_named = names[0], len(cells) == 3
        counts_up = first in ("0", "1") and names[-1] == str(int(first) + len(names) - 1)
        if len(cells) != 2 + bool(first) or (is_named and _is_number(first) and not counts_up):
            raise TetherError(f"{place}: {line!r:.60} is not x and y, or an id, x and y. {_HINT}")
        yield place, cells[-2], cells[-1]


def _problem(pairs: Sequence[Pair], path: Path, is_geographic: bool = False) -> Problem:
    if not pairs:
        raise TetherError(f"{path} has no cities.")
    cells = [(place, cell) for place, *both in pairs for cell in both]
    _check_commas(cells)
    numbers = (coordinate(_with_a_point(cell), place) for place, cell in cells)
    points, ids = np.fromiter(numbers, float).reshape(-1, 2), np.arange(1, len(pairs) + 1)
    if not is_geographic:
        return Problem(Cities(points), ids)
    if len(wrong := np.flatnonzero((abs(points) > (90, 360)).any(1))):
        raise TetherError(f"{pairs[wrong[0]][0]}: this is no latitude and longitude in degrees.")
    return Problem(Cities(np.radians(points), SPHERE), ids)


def _check_commas(cells: Sequence[tuple[str, Any]]) -> None:
    """Take a comma for a decimal one, unless it may as well stand between thousands."""
    texts = [(place, cell.strip()) for place, cell in cells if isinstance(cell, str)]
    if commas := [(place, text) for place, text in texts if "," in text]:
        may_group = all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text) for _, text in commas)
        if may_group or any("." in text for _, text in texts):
            place, text = commas[0]
            raise TetherError(f"{place}: the comma in {text!r:.40} is unclear. Write 1234.5 so.")


def _with_a_point(cell: Any) -> Any:
    return cell.replace(",", ".") if isinstance(cell, str) and _is_number(cell) else cell


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", text.strip()))


def _test_set(path: Path) -> list[Problem]:
    """Read lines of x y x y ..., each of which may go on with `output` and a closed tour."""
    problems: list[Problem] = []
    for place, line in _lines(path):
        words, tour = (part.split() for part in line.lower().partition("output")[::2])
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
    return problems
