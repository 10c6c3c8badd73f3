"""The JSON Lines files of typed rows that stages hand to one another."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from tether.errors import TetherError, explain

Row = TypeVar("Row", bound=BaseModel)


def read_rows(path: Path, row_type: type[Row]) -> Iterator[Row]:
    """Yield the rows that `write_rows` wrote. A broken one is named by its line."""
    with path.open("rb") as lines:
        for number, line in enumerate(lines, start=1):
            try:
                yield row_type.model_validate_json(line)
            except ValidationError as error:
                raise TetherError(f"{path}, line {number}: {explain(error)}") from error


def write_rows(path: Path, rows: Iterable[BaseModel]) -> None:
    """Write one row per line."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(row.model_dump_json(exclude_unset=True) + "\n" for row in rows)
