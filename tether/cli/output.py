"""Writing summaries as text, JSON Lines or CSV. A record that has none keeps its line."""

__lazy_modules__ = ["tether.summarization.generation.writing", "tether.tables.formats"]

import csv
import io
import json
from collections.abc import Iterable
from pathlib import Path

from tether.errors import TetherError
from tether.summarization.generation.writing import Output
from tether.tables.formats import SUFFIXES

FORMATS = {".txt": "text", ".jsonl": "jsonl", ".csv": "csv"}


def choose_format(path: Path | None, asked: str | None) -> str:
    """Return the format that is asked for, or that a new file's ending names."""
    ending = path.suffix.lower() if path else ""
    if not asked and ending not in FORMATS and ending in (*SUFFIXES, ".gz"):
        raise TetherError(f"Tether writes {', '.join(FORMATS)} files, not {ending}.")
    return asked or FORMATS.get(ending, "text")


def render(rows: Iterable[tuple[str, Output]], form: str, is_first: bool, is_file: bool) -> str:
    """Return the lines of some ids with their outputs."""
    lines = io.StringIO()
    table = csv.writer(lines, lineterminator="\n")
    if form == "csv" and is_first:
        # Without a byte-order mark, Excel would not take a file for UTF-8.
        table.writerow(["\ufeffid" if is_file else "id", "summary", "error"])
    for name, output in rows:
        error = output.problem or ("" if output.finished else "unfinished at the token limit")
        if form == "csv":
            table.writerow(map(_as_text, (name, output.text, error)))
        elif form == "jsonl":
            row = {"id": name, "summary": None if output.problem else output.text}
            print(
                json.dumps(row | {"error": error} if error else row, ensure_ascii=False), file=lines
            )
        else:
            print(output.text, file=lines)
    return lines.getvalue()


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell
