"""The JSON Lines files of typed rows that stages hand to one another."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel, ValidationError

from tether.errors import TetherError, explain
from tether.lazy import Lazy, Lines

_BUFFER = 2**16


def read_rows[Row: BaseModel](path: Path, row_type: type[Row]) -> Iterator[Row]:
    """Yield the rows that `write_rows` wrote."""
    with path.open("rb", _BUFFER) as lines:
        for index, line in enumerate(lines):
            yield _parsed(line, row_type, path, index)


def open_rows[Row: BaseModel](path: Path, row_type: type[Row]) -> Sequence[Row]:
    """Return the same rows, each of which is read when it is asked for."""
    lines = Lines(path.open("rb", _BUFFER))
    return Lazy(range(len(lines)), lambda index: _parsed(lines.read(index), row_type, path, index))


def write_rows(path: Path, rows: Iterable[BaseModel]) -> None:
    """Write one row per line."""
    with path.open("wb", _BUFFER) as file:
        file.writelines(map(line_of, rows))


def line_of(row: BaseModel) -> bytes:
    """Return a row as it is stored."""
    return row.model_dump_json(exclude_unset=True).encode() + b"\n"


def _parsed[Row: BaseModel](line: bytes, row_type: type[Row], path: Path, index: int) -> Row:
    try:
        return row_type.model_validate_json(line)
    except ValidationError as error:
        raise TetherError(f"{path}, line {index + 1}: {explain(error)}") from error
