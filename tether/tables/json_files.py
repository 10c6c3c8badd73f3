"""JSON and JSON Lines, in the shapes that tools write."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tether.errors import TetherError
from tether.tables.table import BARE, Recognise, Row, Table, left_out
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
    if isinstance(content, dict):
        yield from _tables_in(content, str(path), recognise)
    else:
        yield _table(str(path), content if isinstance(content, list) else [content])


def _tables_in(content: dict[str, Any], file: str, recognise: Recognise) -> Iterator[Table]:
    lists = {name: rows for name, rows in content.items() if _holds(rows, dict)}
    found = {name: recognise(list(rows[0])) for name, rows in lists.items()}
    values, own = list(content.values()), recognise(list(content))
    if _holds(content.get("columns"), str) and _holds(content.get("data"), list):  # From pandas.
        yield _table(
            file, (dict(zip(content["columns"], row, strict=False)) for row in content["data"])
        )
    elif lists and (most := max(found.values())) >= own:
        for name, part in content.items():
            if found.get(name) == most:
                yield _table(f"{file}, {name!r}", part, name)
            elif isinstance(part, list | dict):
                yield left_out(f"{file}, {name!r}", "it is no list of such rows")
    elif not own and _holds(values, dict) and recognise(list(values[0])):
        yield _table(file, ({"id": key} | row for key, row in content.items()))
    else:
        yield _table(file, _columns_or_row(content))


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
