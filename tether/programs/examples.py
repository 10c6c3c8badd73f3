"""A user's examples of what a program should do."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any
from unicodedata import normalize

from tether.errors import TetherError
from tether.programs.language import STEP_LIMIT
from tether.programs.tasks import Case
from tether.tables.json_files import read_json
from tether.tables.table import Row, column_key

MAX_FILE_BYTES = 10_000_000
MAX_EXAMPLES = 1000
MAX_VALUES = 100_000
SIDES = ("input", "output")
_FORM = 'Write the examples in a list: [{"input": [1, 2], "output": [2, 1]}, ...].'


def read_examples(path: Path) -> Iterator[Row]:
    """Yield the rows of JSON or JSON Lines."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise TetherError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB.")
    tables = [table for table in read_json(path, _count_sides) if not table.left_out]
    if len(tables) > 1:
        parts = " and ".join(repr(table.part) for table in tables)
        raise TetherError(f"{path} has examples under {parts}. Put those to use in one list.")
    yield from (row for table in tables for row in table.rows)


def checked_cases(rows: Iterable[Row], base: int) -> list[Case]:
    """Return each different case once, or name an example that no program could get right."""
    seen: dict[bytes, tuple[Case, Row]] = {}
    size = 0
    for number, row in enumerate(rows, start=1):
        given, wanted = (_values(row, side, base) for side in SIDES)
        size += len(given) + len(wanted)
        if number > MAX_EXAMPLES or size > MAX_VALUES:
            raise TetherError(
                f"{row.place}: over the limit of {MAX_EXAMPLES:,} examples, with "
                f"{MAX_VALUES:,} values in all."
            )
        if len(wanted) >= STEP_LIMIT:
            raise TetherError(f"{row.place}: this output takes more than {STEP_LIMIT:,} steps.")
        other, earlier = seen.setdefault(bytes(given).rstrip(b"\0"), ((given, wanted), row))
        if other[1] != wanted:
            why = "" if other[0] == given else ", as reading past an input's end gives zeros"
            raise TetherError(
                f"{row.place} contradicts {earlier.place}: the input {_cell(row, 'input')!r:.80} "
                f"is the same{why}, but the output is {_cell(row, 'output')!r:.80} instead of "
                f"{_cell(earlier, 'output')!r:.80}."
            )
    if not seen:
        raise TetherError(f"There are no examples. {_FORM}")
    return [case for case, _ in seen.values()]


def _count_sides(names: Sequence[str]) -> int:
    return len(set(map(column_key, names)) & set(SIDES))


def _cell(row: Row, side: str) -> Iterable[Any]:
    found = [cell for name, cell in row.cells.items() if column_key(str(name)) == side]
    if len(found) != 1 or isinstance(found[0], Mapping) or not isinstance(found[0], Iterable):
        raise TetherError(f'{row.place} needs a list or a string as its "{side}". {_FORM}')
    return found[0]


def _values(row: Row, side: str, base: int) -> list[int]:
    """Return a list's numbers, or the code of each character of a string."""
    cell = _cell(row, side)
    values = []
    for item in normalize("NFC", cell) if isinstance(cell, str) else cell:
        value: Any = ord(item) if isinstance(cell, str) else item
        if isinstance(value, bool) or not isinstance(value, Real) or value not in range(base):
            shown = f"{item!r:.60}" + (f" (code {value})" if isinstance(cell, str) else "")
            raise TetherError(
                f"{row.place}: {shown} in the {side} is out of range. A cell holds a whole "
                f"number from 0 to {base - 1}."
            )
        values.append(int(float(value)))
    return values
