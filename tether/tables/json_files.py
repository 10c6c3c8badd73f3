"""JSON and JSON Lines, in the shapes that tools write."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tether.errors import TetherError
from tether.tables.table import BARE, Recognise, Row, Table
from tether.tables.text import open_text, read_lines, read_text, suffix

JSON_LINES = (".jsonl", ".ndjson", ".jsonlines")
_START_CHARACTERS = 3_000_000  # More than one row.
MAX_WHOLE_CHARACTERS = 1_000_000_000  # JSON Lines has no such limit, as it is not read whole.


def read_json(path: Path, recognise: Recognise) -> Iterator[Table]:
    """Yield the tables of JSON Lines, a list of rows, an object of lists or columns, or one row."""
    if _has_a_value_per_line(path):
        lines = ((n, line.strip()) for n, line in enumerate(read_lines(path), start=1))
        rows = (_row(f"{path}, line {n}", _parse(line, path, n)) for n, line in lines if line)
        yield Table(str(path), rows)
        return
    content = _parse(read_text(path, MAX_WHOLE_CHARACTERS), path, 1)
    parts = content if isinstance(content, dict) else {}
    if isinstance(content, list):
        yield _table(str(path), content)
    elif {"columns", "data"} <= parts.keys() and _holds(parts["data"], list):  # pandas' "split"
        names = list(map(str, parts["columns"]))
        yield _table(str(path), (dict(zip(names, row, strict=False)) for row in parts["data"]))
    elif recognise(list(parts)):
        yield _table(str(path), _columns_or_row(parts))
    elif lists := {name: rows for name, rows in parts.items() if _holds(rows, dict)}:
        yield from (_table(f"{path}, {name!r}", rows, name) for name, rows in lists.items())
    elif _holds(list(parts.values()), dict) and recognise(list(next(iter(parts.values())))):
        yield _table(str(path), ({"id": key} | row for key, row in parts.items()))
    else:
        yield _table(str(path), _columns_or_row(parts) if parts else [content])


def _has_a_value_per_line(path: Path) -> bool:
    """Go by the start, as either kind is found under the other's ending."""
    start = _start(path)
    if suffix(path) in JSON_LINES:
        return not re.match(r"\[\s*\{|[\[{]\s*\n", start)
    return not start or bool(re.match(r"\{.*\}\s*\n\s*\{", start))


def _start(path: Path) -> str:
    with open_text(path) as file:
        return file.read(_START_CHARACTERS).lstrip()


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
    return bool(re.match(r'(\[\s*)?\{\s*"', _start(path)))
