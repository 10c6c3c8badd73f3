"""JSON Lines files of typed rows."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from tether.errors import TetherError, explain

Row = TypeVar("Row", bound=BaseModel)


def read_rows(path: Path, row_type: type[Row]) -> Iterator[Row]:
    """Yield the rows of a UTF-8 file, gzipped or not. A broken row is named by its line."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, start=1):
                try:
                    if line.strip():
                        yield row_type.model_validate_json(line)
                except ValidationError as error:
                    raise TetherError(f"{path}, line {number}: {explain(error)}") from error
    except UnicodeDecodeError as error:
        raise TetherError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except (OSError, EOFError, zlib.error) as error:
        raise TetherError(f"Cannot read {path}: {error}") from error


def write_rows(path: Path, rows: Iterable[BaseModel]) -> None:
    """Write one row per line."""
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(row.model_dump_json(exclude_unset=True) + "\n" for row in rows)
