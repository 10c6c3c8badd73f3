"""The tables behind a path: a file, a folder or a hub data set."""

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
from tether.tables.table import BARE, Recognise, Row, Table, left_out
from tether.tables.text import read_lines, read_text, suffix

PAIRS = {".source": ".target", ".src": ".tgt"}
_PARTNERS = PAIRS | {target: source for source, target in PAIRS.items()}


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
        elif path.is_dir():
            used, unused = _files_in(path)
            yield from ((left_out(file, reason), None) for file, reason in unused.items())
            for file, split in used.items():
                for table in self._read(file, is_alone=False):
                    yield table, split_named_in(table.part) or split
        elif path.exists():
            yield from ((table, split_named_in(table.part)) for table in self._read(path, True))
        else:
            hint = f" For a hub data set, write {HUB}{path}." if _is_hub_like(self.path) else ""
            raise TetherError(f"{path} does not exist.{hint}")

    def _read(self, file: Path, is_alone: bool) -> Iterator[Table]:
        if suffix(file) == ".story":
            yield Table(str(file), iter([_story(file)]))
        elif suffix(file) in _PARTNERS:
            in_pairs = self.plain_text == "pairs" or (self.plain_text == "lines" and not is_alone)
            yield Table(str(file), _pair(file) if in_pairs else read_line_rows(file))
        elif ending := self._format(file, is_alone):
            yield from read_tables(file, ending, self.recognise)
        elif self.plain_text == "lines":
            yield Table(str(file), read_line_rows(file))
        else:
            text = read_text(file, MAX_CHARACTERS)
            cells = {BARE: text} if is_alone else {"id": file.stem, "document": text}
            yield Table(str(file), iter([Row(str(file), cells)]))

    def _format(self, file: Path, is_alone: bool) -> str | None:
        """Take a file for a table where plain text would not serve, so that errors list columns."""
        if suffix(file) == ".txt" and self.plain_text == "whole" and not is_alone:
            return None
        needs_columns = self.plain_text == "pairs" or self.names_columns
        return table_format(file, self.recognise) or (".csv" if needs_columns else None)


def _is_hub_like(path: str) -> bool:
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


def _files_in(folder: Path) -> tuple[dict[Path, str | None], dict[Path, str]]:
    """Return the files to read with their splits, and the others with the reasons."""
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
    # Beside a training file, one that names no split is mostly a copy of them all.
    has_training = "train" in splits.values()
    used = {file: split for file, split in splits.items() if split or not has_training}
    if not used:
        raise TetherError(f"{folder} has no data files ({', '.join(SUFFIXES)}, .source, .story).")
    [((parent, stem), copies)] = Counter((f.parent, _stem(f)) for f in used).most_common(1)
    if copies > 1:
        raise TetherError(f"{parent} has {stem} in {copies} formats. Keep one of them.")
    reasons = {True: "its name gives no split", False: "its ending is no data format's"}
    return used, {file: reasons[file in splits] for file in files if file not in used}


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
    article, *highlights = re.split(
        r"(?im)^[ \t]*@highlight[ \t]*$", read_text(file, MAX_CHARACTERS)
    )
    lines = (" ".join(highlight.split()) for highlight in highlights if highlight.strip())
    summary = "\n".join(line if has_full_stop(line) else f"{line}." for line in lines)
    name = file.name[: len(_stem(file))]
    return Row(str(file), {"id": name, "article": article, "highlights": summary})
