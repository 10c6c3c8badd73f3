"""Writing summaries as text, JSON Lines or CSV. A record that has none keeps its line."""

import csv
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from tether.errors import TetherError

if TYPE_CHECKING:
    from tether.summarization.generation.writing import Output

FORMATS = {".txt": "text", ".jsonl": "jsonl", ".csv": "csv"}


def choose_format(path: Path | None, asked: str | None) -> str:
    """Return the format that is asked for, or that a new file's ending names."""
    from tether.tables.formats import SUFFIXES

    ending = path.suffix.lower() if path else ""
    if not asked and ending not in FORMATS and ending in (*SUFFIXES, ".gz"):
        raise TetherError(f"Tether writes {', '.join(FORMATS)} files, not {ending}.")
    return asked or FORMATS.get(ending, "text")


@contextmanager
def open_output(path: Path | None, form: str) -> Iterator[Callable[[str, "Output"], None]]:
    """Yield a function that adds an id with its output."""
    # Without a byte-order mark, Excel would not take a CSV file for UTF-8.
    encoding = "utf-8-sig" if form == "csv" else "utf-8"
    with path.open("a", encoding=encoding, newline="") if path else nullcontext(sys.stdout) as file:
        table = csv.writer(file, lineterminator="\n")
        if form == "csv" and not (path and file.tell()):
            table.writerow(["id", "summary", "error"])
            file.flush()

        def write(name: str, output: "Output") -> None:
            error = output.problem or ("" if output.finished else "unfinished at the token limit")
            if form == "csv":
                table.writerow(map(_as_text, (name, output.text, error)))
            elif form == "jsonl":
                row = {"id": name, "summary": None if output.problem else output.text}
                line = json.dumps(row | {"error": error} if error else row, ensure_ascii=False)
                print(line, file=file)
            else:
                print(output.text, file=file)
            file.flush()

        yield write


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell
