"""Which reader a file takes."""

from collections.abc import Iterator
from pathlib import Path

from tether.errors import TetherError
from tether.tables.arrow import read_parquet
from tether.tables.delimited import find_layout, read_delimited
from tether.tables.excel import read_workbook
from tether.tables.json_files import JSON_LINES, read_json, starts_as_json
from tether.tables.table import BARE, Recognise, Row, Table
from tether.tables.text import read_lines, suffix

DELIMITED = (".csv", ".tsv", ".tab")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
SUFFIXES = (*DELIMITED, *WORKBOOKS, ".json", *JSON_LINES, *PARQUET)
MAX_FILE_BYTES = 10**10


def table_format(path: Path, recognise: Recognise) -> str | None:
    """Return the ending of a file's format, by its name or else its start. None is plain text."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise TetherError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**9} GB.")
    if suffix(path) in SUFFIXES:
        return suffix(path)
    if starts_as_json(path):
        return ".json"
    # A title such as "Transcript, March 3" is no header, which has no space after its commas.
    (found, names), line, separator = find_layout(path, recognise)
    is_tight = f"{separator} " not in next(read_lines(path), "")
    return ".csv" if line == 0 and names > 1 and found >= (1 if is_tight else 2) else None


def read_tables(path: Path, ending: str, recognise: Recognise) -> Iterator[Table]:
    """Yield the tables of a file in the format that `ending` names."""
    if ending in WORKBOOKS:
        yield from read_workbook(path, recognise)
    elif ending in (".json", *JSON_LINES):
        yield from read_json(path, recognise)
    elif ending in PARQUET:
        yield Table(str(path), read_parquet(path))
    else:
        yield Table(str(path), read_delimited(path, recognise))


def read_line_rows(path: Path) -> Iterator[Row]:
    """Yield every line of a plain text as a row, blank ones too."""
    for number, line in enumerate(read_lines(path), start=1):
        yield Row(f"{path}, line {number}", {BARE: line})
