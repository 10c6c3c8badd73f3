"""Rows and columns under a header, as CSV files and spreadsheets have them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

from tether.errors import TetherError
from tether.tables.table import Recognise, Row, is_blank

# How far down the header may be, below titles, notes and blank rows.
HEADER_WITHIN = 30
UNNAMED = "(unnamed)"
_LONGEST_NAME = 300


def rate_header(cells: Sequence[Any], recognise: Recognise) -> tuple[int, int]:
    """Rate a row as the header: by the columns sought, and else by having many short names."""
    names = [str(cell)[:_LONGEST_NAME] for cell in cells if not is_blank(cell)]
    return recognise(names), len(names) if all(len(name.split()) <= 4 for name in names) else 0


def find_header(top: Sequence[Sequence[Any]], recognise: Recognise) -> tuple[tuple[int, int], int]:
    """Return the rating and the index of the first row that is most like a header."""
    ratings = []
    widest = 0
    for cells in top:
        found, names = rate_header(cells, recognise)
        # Under a row of as many names, one cell that reads "story" is data.
        is_data = found == 1 and 1 < widest >= sum(not is_blank(cell) for cell in cells)
        ratings.append((0, 0) if is_data else (found, names))
        widest = max(widest, names)
    best = max(ratings, default=(0, 0))
    filled = (index for index, cells in enumerate(top) if not all(map(is_blank, cells)))
    return best, next((index for index in filled if ratings[index] == best), 0)


def rows_under(header: Sequence[Any], lines: Iterable[tuple[str, Sequence[Any]]]) -> Iterator[Row]:
    """Name the cells of each line that is not blank. A short line lacks the last columns."""
    names = _distinct(header)
    # A separator in unquoted text shifts the cells, which shows past the last named column.
    width = max((n for n, cell in enumerate(header, start=1) if not is_blank(cell)), default=0)
    for place, cells in lines:
        # In a single column, a blank cell may be all that there is to say.
        if (all(map(is_blank, cells)) and (width > 1 or not cells)) or _repeats(cells, header):
            continue
        if not all(map(is_blank, cells[width:])):
            raise TetherError(
                f"{place}: there are more cells than the header's {width}. Name every column, "
                "and put quotes around any text that holds the separator."
            )
        yield Row(place, dict(zip(names[:width], cells, strict=False)), tuple(names[:width]))


def _repeats(cells: Sequence[Any], header: Sequence[Any]) -> bool:
    """Say whether a row is the header again, as in files that were joined."""
    return all(str(a).lstrip("\ufeff") == str(b) for a, b in zip_longest(cells, header))


def _distinct(header: Sequence[Any]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for cell in header:
        name = UNNAMED if is_blank(cell) else str(cell).strip()
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} {seen[name]}")
    return names
