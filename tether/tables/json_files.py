"""JSON and JSON Lines, in the shapes that tools write."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from tether.errors import TetherError
from tether.tables.table import BARE, Recognise, Row, Table
from tether.tables.text import read_lines, read_text

MAX_WHOLE_CHARACTERS = 1_000_000_000  # JSON Lines has no such limit, as it is not read whole.


def read_json_lines(path: Path) -> Iterator[Row]:
    """Yield a row for each line that is not blank."""
    for number, line in enumerate(read_lines(path), start=1):
        if line.strip():
            yield _row(f"{path}, line {number}", _parse(line.rstrip(), path, number))


def read_json(path: Path, recognise: Recognise) -> Iterator[Table]:
    """Yield the tables of a list of rows, an object of such lists or of columns, or one row."""
    text = read_text(path, MAX_WHOLE_CHARACTERS)
    # Hugging Face `datasets` writes JSON Lines under this ending.
    if re.match(r"\s*\{.*\}[ \t]*\n\s*\{", text) or not text.strip():
        yield Table(str(path), read_json_lines(path))
        return
    content = _parse(text, path, 1)
    parts = content if isinstance(content, dict) else {}
    if isinstance(content, list):
        yield _table(str(path), content)
    elif {"columns", "data"} <= parts.keys() and _holds(parts["data"], list):  # pandas' "split"
        rows = (dict(zip(map(str, parts["columns"]), row, strict=False)) for row in parts["data"])
        yield _table(str(path), rows)
    elif recognise(list(parts)):
        yield _table(str(path), _columns_or_row(parts))
    elif lists := {name: rows for name, rows in parts.items() if _holds(rows, dict)}:
        yield from (_table(f"{path}, {name!r}", rows, name) for name, rows in lists.items())
    elif _holds(list(parts.values()), dict) and recognise(list(next(iter(parts.values())))):
        yield _table(str(path), ({"id": key} | row for key, row in parts.items()))
    else:
        yield _table(str(path), _columns_or_row(parts) if parts else [content])


def _columns_or_row(content: dict[str, Any]) -> Iterable[dict[str, Any]]:
    """Turn columns into rows. pandas writes each as an object, and others as a list."""
    columns = list(content.values())
    if _holds(columns, dict):
        return ({name: column.get(key) for name, column in content.items()} for key in columns[0])
    if _holds(columns, list) and len(set(map(len, columns))) == 1:
        return (dict(zip(content, row, strict=True)) for row in zip(*columns, strict=True))
    return [content]


def _holds(items: Any, kind: type) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(i, kind) for i in items)


def _table(file: str, items: Iterable[Any], part: str = "") -> Table:
    return Table(file, (_row(f"{file}, item {n}", i) for n, i in enumerate(items, start=1)), part)


def _row(place: str, item: Any) -> Row:
    return Row(place, item if isinstance(item, dict) else {BARE: item})


def _parse(text: str, path: Path, first_line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise TetherError(
            f"{path}, line {first_line + error.lineno - 1}: this is not JSON "
            f"({error.msg.removesuffix(' at')} at column {error.colno})."
        ) from error
    except (RecursionError, ValueError) as error:
        raise TetherError(f"{path}, line {first_line}: cannot read this JSON ({error}).") from error


def starts_as_json(path: Path) -> bool:
    """Say whether a file with no telling ending opens with an object, or a list of them."""
    return bool(re.match(r'\s*(\[\s*)?\{\s*"', "".join(islice(read_lines(path), 10))))
