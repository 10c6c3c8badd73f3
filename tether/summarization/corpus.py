"""A corpus: three splits of records, each a document with its reference summaries."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from pathlib import Path

from pydantic import BaseModel, Field

from tether.chunks import chunks
from tether.jsonl import read_rows
from tether.summarization.requests import Request

SPLITS = ("train", "validation", "test")
CHARACTERS_PER_CHUNK = 2**20


class Record(BaseModel):
    """A document and its alternative references. The first one is the training target."""

    id: str
    document: str
    summaries: list[str]
    # The phrases in the column of keywords, if one is named.
    mention: list[str] = Field(default=[], exclude_if=lambda phrases: not phrases)


class Label(BaseModel):
    """What the controls ask of a record, and its first reference if they have trimmed it."""

    request: Request
    reference: str | None = None


def in_chunks(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Yield as many records at a time as make a fair piece of work."""
    return chunks(records, _characters, CHARACTERS_PER_CHUNK)


def _characters(record: Record) -> int:
    return len(record.document) + sum(map(len, record.summaries))


def at_most(limit: int | None, records: Sequence[Record]) -> Sequence[Record]:
    """Keep `limit` records, in their order. A hash of the document picks them, not the seed."""
    if limit is None:
        return records
    draws = [sha256(record.document.encode()).digest() for record in records]
    kept = sorted(range(len(records)), key=draws.__getitem__)[:limit]
    return [records[index] for index in sorted(kept)]


def read_split(folder: Path, split: str) -> Iterator[Record]:
    """Read a split as the ingest stage stores it."""
    return read_rows(folder / f"{split}.jsonl", Record)
