"""A corpus: three splits of records, each a document with its reference summaries."""

from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

from tether.errors import TetherError
from tether.jsonl import read_rows
from tether.summarization.words import words

SPLITS = ("train", "validation", "test")
MAX_CHARACTERS = 1_000_000


class Record(BaseModel):
    """A document and its alternative references. The first one is the training target."""

    id: str
    document: str
    summaries: list[str]


def _usable(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"is longer than the limit of {MAX_CHARACTERS:,} characters")
    if not any(map(words, text.split())):
        raise ValueError("has no words")
    return text.strip()


Text = Annotated[str, AfterValidator(_usable)]


class SourceRow(BaseModel):
    """A line of the user's files. Keys may be in any letter case; other keys are ignored."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str
    document: Text
    summary: Text
    references: list[Text] | None = None

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, row: Any) -> Any:
        if not isinstance(row, dict):
            return row
        folded = {key.strip().lower(): value for key, value in row.items()}
        if len(folded) < len(row):
            raise ValueError("two keys differ only in letter case or spaces")
        return folded


def read_source(folder: Path, split: str) -> list[Record]:
    """Read `<split>.jsonl` or `<split>.jsonl.gz` from the user's folder."""
    path = _source_file(folder, split)
    records = [
        Record(
            id=row.id,
            document=row.document,
            summaries=list(dict.fromkeys([row.summary, *(row.references or [])])),
        )
        for row in read_rows(path, SourceRow)
    ]
    if not records:
        raise TetherError(f"{path} has no records.")
    [(commonest, count)] = Counter(record.id for record in records).most_common(1)
    if count > 1:
        raise TetherError(f"{path}: the id {commonest!r} is used {count} times.")
    return records


def check_no_leak(splits: dict[str, list[Record]]) -> None:
    """Refuse a document that stands in two splits: its scores would flatter the model."""
    first_seen: dict[str, tuple[str, str]] = {}
    for split, records in splits.items():
        for record in records:
            text = " ".join(record.document.casefold().split())
            other_split, other_id = first_seen.setdefault(text, (split, record.id))
            if other_split != split:
                raise TetherError(
                    f"{split} record {record.id!r} has the same document as {other_split} record "
                    f"{other_id!r}. Keep each document in one split."
                )


def at_most(limit: int | None, records: list[Record]) -> list[Record]:
    """Keep `limit` records, in their order. A hash of the document picks them, not the seed."""
    draws = [sha256(record.document.encode()).digest() for record in records]
    kept = sorted(range(len(records)), key=draws.__getitem__)[:limit]
    return [records[index] for index in sorted(kept)]


def read_split(folder: Path, split: str) -> Iterator[Record]:
    """Read a split as the ingest stage stores it."""
    return read_rows(folder / f"{split}.jsonl", Record)


def _source_file(folder: Path, split: str) -> Path:
    if not folder.is_dir():
        raise TetherError(f"data.path: {folder} is not a folder of {', '.join(SPLITS)} files.")
    names = (f"{split}.jsonl", f"{split}.jsonl.gz")
    found = sorted(path for path in folder.iterdir() if path.name.lower() in names)
    if not found:
        raise TetherError(f"data.path: {folder} has no {' or '.join(names)}.")
    if len(found) > 1:
        raise TetherError(f"data.path: {folder} has both {found[0].name} and {found[1].name}.")
    return found[0]
