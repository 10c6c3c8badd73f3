"""CSV and TSV, with whichever separator makes a header of one of the first rows."""

import csv
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from tether.errors import TetherError
from tether.tables.grid import HEADER_WITHIN, find_header, rows_under
from tether.tables.table import Recognise, Row
from tether.tables.text import MAX_LINE_CHARACTERS, read_lines

# The first stands in no text. It wins for a file of one column, whose commas are then its own.
SEPARATORS = ("\x1f", ",", ";", "\t", "|")

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))


def find_layout(path: Path, recognise: Recognise) -> tuple[tuple[int, int], int, str]:
    """Return the rating of the best header, its line's index, and the separator that it takes."""
    top = list(islice(read_lines(path), HEADER_WITHIN))
    headers = {
        separator: find_header([_split(line, separator) for line in top], recognise)
        for separator in SEPARATORS
    }
    separator = max(SEPARATORS, key=lambda separator: headers[separator][0])
    return *headers[separator], separator


def read_delimited(path: Path, recognise: Recognise) -> Iterator[Row]:
    """Yield the rows under the header."""
    _, skipped, separator = find_layout(path, recognise)
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": True, "strict": True}
    if separator == "\t" and _is_unquoted(path, skipped, dialect):
        dialect["quoting"] = csv.QUOTE_NONE
    lines = _records(path, skipped, dialect)
    for _, header in islice(lines, 1):
        yield from rows_under(header, lines)


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _is_unquoted(path: Path, skipped: int, dialect: dict[str, Any]) -> bool:
    """Tell a plain TSV, in which a quotation mark is only text, from a spreadsheet's."""
    tabs = Counter(
        line.count("\t") for line in islice(read_lines(path), skipped, None) if line.strip()
    )
    if len(tabs) > 1:
        return False
    try:
        records = sum(bool("".join(cells).strip()) for _, cells in _records(path, skipped, dialect))
    except TetherError:
        return True
    return records < tabs.total()


def _records(path: Path, skipped: int, dialect: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(islice(read_lines(path), skipped, None), **dialect)
    place = f"{path}, line {skipped + 1}"
    try:
        for cells in reader:
            yield place, cells
            place = f"{path}, line {skipped + reader.line_num + 1}"
    except csv.Error as error:
        raise TetherError(
            f'{place}: a quoted cell is not closed properly ({error}). Inside one, write " as "".'
        ) from error
