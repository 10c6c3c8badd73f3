"""The rows of a source, cut down to the columns that a command needs."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

from tether.errors import TetherError
from tether.summarization.data.cells import label_of, references_of, text_of
from tether.summarization.data.columns import ID, SUMMARY, Role
from tether.summarization.data.sources import Source
from tether.tables.table import BARE, Row, Table, is_blank

# JSON has no header, so its columns are the keys of this many rows, and any that come later.
_ROWS_TO_LEARN_FROM = 100

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """A row's cells by role and column. Its number counts the rows that are not blank."""

    place: str
    number: int
    split: str | None
    is_blank: bool
    cells: dict[str, dict[str, Any]]

    @property
    def own_id(self) -> str:
        """The id that the row gives itself, if any."""
        return label_of(self.value(ID), self.place)

    @property
    def id(self) -> str:
        """Its own id, or else its number."""
        return self.own_id or str(self.number)

    def value(self, role: Role) -> Any:
        """Return the one cell of a role, or None."""
        filled = {c: v for c, v in self.cells.get(role.name, {}).items() if not is_blank(v)}
        if len(filled) > 1:
            raise TetherError(f"{self.place}: the {role.name} is in both {' and '.join(filled)}.")
        return next(iter(filled.values()), None)

    def text(self, role: Role) -> str:
        """Return a role's text, which is empty if it has no words."""
        return text_of(self.value(role), self.place)

    def references(self, lists: str | None) -> list[str]:
        """Return the distinct summaries, in the order of their columns."""
        cells = self.cells[SUMMARY.name].items()
        found = (references_of(column, value, lists, self.place) for column, value in cells)
        return list(dict.fromkeys(chain.from_iterable(found)))


def _warn(place: str, reason: str) -> None:
    logger.warning("%s is not read, as %s.", place, reason)


def read_entries(
    path: str, roles: Sequence[Role], plain_text: str, leave_out: Callable[[str, str], None] = _warn
) -> Iterator[Entry]:
    """Yield every row of a source, and report the parts that are not read to `leave_out`.

    `plain_text` is as for `Source`.
    """
    taken = tuple(name for role in roles for name in role.named)
    roles = [replace(role, excluded=role.excluded + taken) for role in roles]

    def recognise(names: Sequence[str]) -> int:
        return sum(bool(role.candidates(names)) for role in roles)

    number = 0
    for table, split in Source(path, recognise, plain_text, names_columns=bool(taken)).tables():
        if table.left_out:
            leave_out(table.file, table.left_out)
        for row, cells in _choose_cells(table, roles):
            blank = all(map(is_blank, row.cells.values()))
            number += not blank
            yield Entry(row.place, number, split, blank, cells)
    if number == 0:
        raise TetherError(f"{path} has no rows of data.")


def _choose_cells(
    table: Table, roles: Sequence[Role]
) -> Iterator[tuple[Row, dict[str, dict[str, Any]]]]:
    first_rows = list(islice(table.rows, _ROWS_TO_LEARN_FROM))
    columns = dict.fromkeys(name for row in first_rows for name in row.header or row.cells)
    chosen: dict[str, list[str]] = {}
    for row in chain(first_rows, table.rows):
        if not chosen or not row.cells.keys() <= columns.keys():
            columns |= dict.fromkeys(row.cells)
            named = [column for column in columns if column != BARE] or [BARE]
            chosen = {role.name: role.choose(named, table.file) for role in roles}
            needed = [chosen[role.name][0] for role in roles if role.is_needed]
        if not is_blank(row.cells.get(BARE)) and needed != [BARE]:
            raise TetherError(f"{row.place}: this should be an object with keys and values.")
        if row.header and (lacking := [column for column in needed if column not in row.cells]):
            raise TetherError(
                f"{row.place}: the row ends before the column {lacking[0]!r}. Put quotes around "
                "any text that holds a line break."
            )
        yield row, {name: {c: row.cells.get(c) for c in found} for name, found in chosen.items()}
