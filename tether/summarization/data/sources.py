"""The tables behind a path: a file, a folder or a hub data set."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from tether.errors import TetherError
from tether.summarization.data.cells import MAX_CHARACTERS
from tether.summarization.data.splits import split_named_in
from tether.summarization.endings import has_full_stop
from tether.tables.arrow import HUB, is_saved_data_set, read_data_set
from tether.tables.formats import SUFFIXES, read_line_rows, read_tables, table_format
from tether.tables.table import BARE, Recognise, Row, Table
from tether.tables.text import read_lines, read_text, suffix

PAIRS = {".source": ".target", ".src": ".tgt"}
_PARTNERS = PAIRS | {target: source for source, target in PAIRS.items()}

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """A path, and how to take its plain text: as `pairs` of files, as `lines`, or as `whole`."""

    path: str
    recognise: Recognise
    plain_text: str
    names_columns: bool

    def tables(self) -> Iterator[tuple[Table, str | None]]:
        """Yield each table, with the split that its name or its file's name gives it."""
        path = Path(self.path)
        if self.path.startswith(HUB) or is_saved_data_set(path):
            tables = list(read_data_set(self.path))
            # A data set's only split is called "train", whatever it is for.
            yield from ((t, split_named_in(t.part) if tables[1:] else None) for t in tables)
        elif path.exists():
            for file, split in _files_in(path).items() if path.is_dir() else [(path, None)]:
                for table in self._read(file, is_alone=file == path):
                    yield table, split_named_in(table.part) or split
        else:
            hint = f" For a hub data set, write {HUB}{path}." if is_hub_like(self.path) else ""
            raise TetherError(f"{path} does not exist.{hint}")

    def _read(self, file: Path, is_alone: bool) -> Iterator[Table]:
        if suffix(file) == ".story":
            yield Table(str(file), iter([_story(file)]))
        elif suffix(file) in _PARTNERS:
            in_pairs = self.plain_text == "pairs" or (self.plain_text == "lines" and not is_alone)
            yield Table(str(file), _pair(file) if in_pairs else read_line_rows(file))
        elif ending := table_format(file, self.recognise) or self._table_by_default(file):
            yield from read_tables(file, ending, self.recognise)
        elif self.plain_text == "lines":
            yield Table(str(file), read_line_rows(file))
        elif self.plain_text == "whole":
            text = read_text(file, MAX_CHARACTERS)
            cells = {BARE: text} if is_alone else {"id": file.stem, "document": text}
            yield Table(str(file), iter([Row(str(file), cells)]))
        else:
            raise TetherError(
                f"{file} is not a table of documents and summaries. Tether reads "
                f"{', '.join(SUFFIXES)}, .source with .target, and .story."
            )

    def _table_by_default(self, file: Path) -> str | None:
        """Take a pipe for a table if the user names a column, so that its columns are listed."""
        return ".csv" if self.names_columns and not suffix(file) else None


def is_hub_like(path: str) -> bool:
    """Say whether a path that does not exist may be meant as `OWNER/NAME`."""
    return bool(re.fullmatch(r"(?!data/)[\w-]+/[\w-]+(:\S+)?", path))


def partner_of(file: Path) -> Path | None:
    """Return the other file of a parallel pair, if this is one and it exists."""
    if suffix(file) not in _PARTNERS:
        return None
    ending, stem = _PARTNERS[suffix(file)], _stem(file)
    others = (other for other in sorted(file.parent.iterdir()) if _stem(other) == stem)
    return next((other for other in others if suffix(other) == ending), None)


def _stem(file: Path) -> str:
    return Path(file.name.lower().removesuffix(".gz")).stem


def _files_in(folder: Path) -> dict[Path, str | None]:
    """Return the data files, each with its split. If some name a split, only those count."""
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file()
        and not any(part.startswith((".", "~$", "__")) for part in file.relative_to(folder).parts)
        and not (suffix(file) in PAIRS.values() and partner_of(file))
    ]
    data = [file for file in files if suffix(file) in (*SUFFIXES, *_PARTNERS, ".story")]
    data = data or [file for file in files if suffix(file) == ".txt"]
    splits = {file: _split_of(file.relative_to(folder)) for file in data}
    any_named = any(splits.values())
    used = {file: split for file, split in splits.items() if split or not any_named}
    if not used:
        raise TetherError(f"{folder} has no data files ({', '.join(SUFFIXES)}, .source, .story).")
    [((parent, stem), copies)] = Counter((f.parent, _stem(f)) for f in used).most_common(1)
    if copies > 1:
        raise TetherError(f"{parent} has {stem} in {copies} formats. Keep one of them.")
    if left := [file.name for file in files if file not in used]:
        names = ", ".join(left[:5]) + ", ..." * (len(left) > 5)
        logger.warning("%s: files that are not read (%d): %s.", folder, len(left), names)
    return used


def _split_of(file: Path) -> str | None:
    # A file of one document is named for its subject, which may be a train.
    names = file.parent.parts if suffix(file) in (".story", ".txt") else file.parts
    return next(filter(None, map(split_named_in, reversed(names))), None)


def _pair(file: Path) -> Iterator[Row]:
    if not (partner := partner_of(file)):
        raise TetherError(f"{file} has no {_PARTNERS[suffix(file)]} file beside it.")
    source, target = (file, partner) if suffix(file) in PAIRS else (partner, file)
    for number, (document, summary) in enumerate(
        zip_longest(*map(read_lines, (source, target))), 1
    ):
        if None in (document, summary) and (document or summary).strip():
            shorter = source if document is None else target
            raise TetherError(
                f"{source} and {target} must match by line, but {shorter} has no line {number}."
            )
        yield Row(f"{source}, line {number}", {"source": document, "target": summary})


def _story(file: Path) -> Row:
    """Read a CNN/DailyMail story. Its highlights get a full stop, as in every published version."""
    article, *highlights = re.split(r"(?im)^\s*@highlight\s*$", read_text(file, MAX_CHARACTERS))
    lines = (" ".join(highlight.split()) for highlight in highlights if highlight.strip())
    summary = "\n".join(line if has_full_stop(line) else f"{line}." for line in lines)
    name = file.name[: len(_stem(file))]
    return Row(str(file), {"id": name, "article": article, "highlights": summary})
