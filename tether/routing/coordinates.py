"""Cities from rows whose columns are named."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tether.errors import TetherError
from tether.routing.cities import Cities
from tether.routing.problem import Problem, check_count, coordinate
from tether.routing.search.distances import SPHERE
from tether.tables.table import Row, column_key

HINT = "Name the columns x and y, or latitude and longitude."
_AXES = {
    "x": r"x( ?coord(inate)?)?|easting",
    "y": r"y( ?coord(inate)?)?|northing",
    "latitude": r"lat(itude)?",
    "longitude": r"lon(g|gitude)?|lng",
}
# A unit other than radians, or the number that tells equal names apart.
_ENDING = re.compile(r"\s*[(\[](?!rad).*|\.$| deg(rees)?$| \d+$")
# Thousands whose mark cannot be the decimal one.
_GROUPED = re.compile(r"[-+]?\d{1,3}(?:(?:,\d{3})+\.\d+|(?:\.\d{3})+,\d+|(?:\s\d{3})+(?:[.,]\d+)?)")


def count_axes(names: Sequence[str]) -> int:
    """Return how many different coordinates these names are of."""
    return len(set(map(_axis, names)) - {None})


def is_number(text: str) -> bool:
    """Say whether it is one, with a decimal point or comma."""
    return bool(re.fullmatch(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", _ungrouped(text)))


def problem_of(rows: Iterable[Row], path: Path) -> Problem:
    """Read x and y, or degrees of latitude and longitude, and any column `id` of whole numbers."""
    cells: list[tuple[str, Any]] = []
    names: list[Any] = []
    for row in rows:
        if not names:
            columns = _columns(row)
            named = next((name for name in row.cells if column_key(str(name)) == "id"), "id")
        cells += [(row.place, _ungrouped(row.cells.get(column, ""))) for column in columns]
        names.append(row.cells.get(named))
        check_count(len(names), path)
    if not names:
        raise TetherError(f"{path} has no cities.")
    _check_commas(cells)
    numbers = (coordinate(_with_a_point(cell), place) for place, cell in cells)
    points = np.fromiter(numbers, float).reshape(-1, 2)
    labels = [column_key(cell) for cell in row.cells.values() if isinstance(cell, str)]
    if (
        {"total", "sum", "grand total"} & set(labels)
        and len(points) > 1
        and np.allclose(points[-1], points[:-1].sum(0))
    ):
        points, names = points[:-1], names[:-1]
    if _axis(columns[0]) == "x":
        return Problem(Cities(points), _ids(names))
    if len(wrong := np.flatnonzero((abs(points) > (90, 360)).any(1))):
        raise TetherError(
            f"{cells[2 * wrong[0]][0]}: this is no latitude and longitude in degrees."
        )
    return Problem(Cities(np.radians(points), SPHERE), _ids(names))


def _axis(name: object) -> str | None:
    key = _ENDING.sub("", column_key(str(name).lstrip("#")))
    return next((axis for axis, names in _AXES.items() if re.fullmatch(names, key)), None)


def _columns(row: Row) -> list[str]:
    names = row.header or tuple(row.cells)
    found = sorted((axis, name) for name in names if (axis := _axis(name)))
    if [axis for axis, _ in found] not in (["x", "y"], ["latitude", "longitude"]):
        raise TetherError(f"{row.place}: which of {list(names)!s:.200} are coordinates? {HINT}")
    return [name for _, name in found]


def _ids(names: Sequence[Any]) -> np.ndarray:
    """Count from 1 unless each name is a number of its own, as a tour can hold nothing else."""
    found = [re.fullmatch(r"(\d{1,15})(\.0)?", str(name).strip()) for name in names]
    ids = [int(match[1]) for match in found if match]
    return np.array(ids) if len(set(ids)) == len(names) else np.arange(1, len(names) + 1)


def _check_commas(cells: Sequence[tuple[str, Any]]) -> None:
    """Take a comma for a decimal one, unless it may as well stand between thousands."""
    texts = [(place, cell) for place, cell in cells if isinstance(cell, str)]
    if commas := [(place, text) for place, text in texts if "," in text]:
        may_group = all(re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text) for _, text in commas)
        if may_group or any("." in text for _, text in texts):
            place, text = commas[0]
            raise TetherError(f"{place}: the comma in {text!r:.40} is unclear. Write as in 1234.5.")


def _ungrouped(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    cell = cell.strip()
    return re.sub(r"\s|[.,](?=.*[.,])", "", cell) if _GROUPED.fullmatch(cell) else cell


def _with_a_point(cell: Any) -> Any:
    return cell.replace(",", ".") if isinstance(cell, str) and is_number(cell) else cell
