"""What every format is read into."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

# The one column of a file that has none: lines of text, or a JSON list of strings.
BARE = ""

# How many of the things that the caller looks for a row of names has. A header has the most.
Recognise = Callable[[Sequence[str]], int]


@dataclass(frozen=True)
class Row:
    """Values by column, and where to find them, as in "tickets.csv, line 7"."""

    place: str
    cells: dict[str, Any]
    # The columns that the row should have, if its file has a header.
    header: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table:
    """A file, or a named part of one such as a sheet. Its rows can be read once."""

    file: str
    rows: Iterator[Row]
    part: str = ""
    # Why it is not read, if it is not.
    left_out: str = ""


def left_out(file: object, reason: str) -> Table:
    """Return a table that only says why it is not read."""
    return Table(str(file), iter(()), left_out=reason)


def column_key(name: str) -> str:
    """Return a column's name without what people vary: letter case, spaces and underscores."""
    return re.sub(r"[\s_\-\ufeff]+", " ", name.casefold()).strip()


def is_blank(value: Any) -> bool:
    """Say whether a cell holds nothing. pandas writes NaN for that."""
    return value is None or value != value or (isinstance(value, str) and not value.strip())
