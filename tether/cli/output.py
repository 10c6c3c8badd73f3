"""Writing summaries as text, JSON Lines or CSV. A record that has none keeps its line."""

import csv
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

FORMATS = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".csv": "csv"}


@contextmanager
def open_output(path: Path | None, form: str) -> Iterator[Callable[[str, str, str], None]]:
    """Yield a function that writes an id, its summary, and the reason if there is none."""
    # Without a byte-order mark, Excel would not take a CSV file for UTF-8.
    encoding = "utf-8-sig" if form == "csv" else "utf-8"
    with path.open("x", encoding=encoding, newline="") if path else nullcontext(sys.stdout) as file:
        table = csv.writer(file, lineterminator="\n")
        if form == "csv":
            table.writerow(["id", "summary", "error"])

        def write(name: str, summary: str, problem: str) -> None:
            if form == "csv":
                table.writerow(map(_as_text, (name, summary, problem)))
            elif form == "jsonl":
                answer = {"summary": None, "error": problem} if problem else {"summary": summary}
                print(json.dumps({"id": name, **answer}, ensure_ascii=False), file=file)
            else:
                print(summary, file=file)
            file.flush()

        yield write


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell
