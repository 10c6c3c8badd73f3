"""A whole corpus from a source: its records, their splits, and every row that is left out."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from typing import NamedTuple

from tether.errors import TetherError
from tether.jsonl import line_of
from tether.lazy import Lazy, Lines
from tether.processes import on_all_cores
from tether.summarization.corpus import SPLITS, Record, in_chunks
from tether.summarization.data.cells import label_of, phrases_of
from tether.summarization.data.columns import DOCUMENT, ID, MENTION, SPLIT, SUMMARY
from tether.summarization.data.entries import Entry, read_entries
from tether.summarization.data.splits import draw_split, fingerprint, split_named_in
from tether.summarization.settings import ColumnSettings, SplitSettings
from tether.summarization.words import count_words
from tether.tables.table import column_key

MAX_RECORDS = 5_000_000


class Skipped(NamedTuple):
    """A row, a sheet or a file that is not used, and why."""

    place: str
    reason: str


class Facts(NamedTuple):
    """What is remembered of a record whose text is on the disk."""

    fingerprint: bytes
    digest: bytes
    document_words: int
    summary_words: tuple[int, ...]


@dataclass
class Corpus:
    """What a source holds. `records` has the overlapping ones too, which `splits` leaves out."""

    lines: Lines
    facts: list[Facts] = field(default_factory=list)
    members: dict[str, list[int]] = field(default_factory=lambda: {s: [] for s in SPLITS})
    given_splits: set[str] = field(default_factory=set)
    skipped: list[Skipped] = field(default_factory=list)
    unread: list[Skipped] = field(default_factory=list)
    columns: dict[str, dict[str, None]] = field(default_factory=dict)

    @property
    def records(self) -> Sequence[Record]:
        """Every record, in the order of the source."""
        return Lazy(range(len(self.lines)), self._record)

    @property
    def splits(self) -> dict[str, Sequence[Record]]:
        """The records of each split."""
        return {split: Lazy(numbers, self._record) for split, numbers in self.members.items()}

    def _record(self, number: int) -> Record:
        return Record.model_validate_json(self.lines.read(number))


def read_corpus(
    path: str,
    columns: ColumnSettings,
    settings: SplitSettings,
    mention: str | None = None,
    scratch: Path | None = None,
) -> Corpus:
    """Read every row of a source, and put each document in one split only.

    `mention` names the column of phrases to mention. The texts wait in a file with no name, in the
    folder `scratch` or else the system's.
    """
    corpus = Corpus(Lines(TemporaryFile(dir=scratch)))  # noqa: SIM115 - Lines closes it
    origins: list[tuple[str, str | None]] = []

    def stored() -> Iterator[Record]:
        for entry, record in _records(corpus, path, columns, mention):
            corpus.lines.append(line_of(record))
            origins.append((entry.place, _given_split(entry)))
            yield record

    for facts in on_all_cores(_facts, in_chunks(stored())):
        corpus.facts += facts
    if not corpus.facts:
        place, reason = corpus.skipped[0]
        raise TetherError(f"No row has both a document and a summary. {place} has {reason}.")
    _check_guess(corpus, columns, path)
    _share_out(corpus, origins, settings)
    return corpus


def _records(
    corpus: Corpus, path: str, columns: ColumnSettings, mention: str | None
) -> Iterator[tuple[Entry, Record]]:
    """Yield the rows that make a record, and note the columns and what is left out."""
    roles = [DOCUMENT.called(columns.document), SUMMARY.called(columns.summary)]
    roles += [MENTION.called(mention)] if mention else []
    uses: Counter[str] = Counter()

    def leave_out(place: str, reason: str) -> None:
        corpus.unread.append(Skipped(place, reason))

    for entry in read_entries(path, [*roles, ID.called(columns.id), SPLIT], "pairs", leave_out):
        if entry.is_blank:
            continue
        if entry.number > MAX_RECORDS:
            raise TetherError(f"{path} is over the limit of {MAX_RECORDS:,} rows.")
        for role, cells in entry.cells.items():
            corpus.columns.setdefault(role, {}).update(dict.fromkeys(cells))
        document, summaries = entry.text(DOCUMENT), entry.references(columns.summary_lists)
        if document and summaries:
            record = Record(id=_unused(entry.id, uses), document=document, summaries=summaries)
            if phrases := phrases_of(entry.value(MENTION), entry.place):
                record.mention = phrases
            yield entry, record
        else:
            corpus.skipped.append(Skipped(entry.place, "no summary" if document else "no document"))


def _facts(records: list[Record]) -> list[Facts]:
    return [
        Facts(
            fingerprint(record.document),
            sha256(json.dumps([record.document, record.summaries]).encode()).digest(),
            count_words(record.document),
            tuple(map(count_words, record.summaries)),
        )
        for record in records
    ]


def _check_guess(corpus: Corpus, columns: ColumnSettings, path: str) -> None:
    """Refuse a "target" that is a class label, and a "source" that is a publisher's name."""
    sample = corpus.records[:100]
    summaries = [record.summaries[0] for record in sample]
    longest_document = max(count_words(record.document) for record in sample)
    usual_summary = median(map(count_words, summaries))
    used = {column_key(name) for names in corpus.columns.values() for name in names}
    if "target" in used and not columns.summary and not any(map(str.isalpha, "".join(summaries))):
        role, problem = "summary", "holds only numbers"
    elif "source" in used and not columns.document and longest_document <= 3 < usual_summary:
        role, problem = "document", "is shorter than the summaries"
    else:
        return
    raise TetherError(
        f"{path}: the column {next(iter(corpus.columns[role]))!r} {problem}. Name the {role}'s "
        f"column with --{role}, or data.{role} in params.yaml."
    )


def _unused(name: str, uses: Counter[str]) -> str:
    """Add a count to an id that has been used before, as scores are matched by id."""
    uses[name] += 1
    return name if uses[name] == 1 else _unused(f"{name}#{uses[name]}", uses)


def _given_split(entry: Entry) -> str | None:
    name = label_of(entry.value(SPLIT), entry.place)
    if name and not entry.split and not split_named_in(name):
        raise TetherError(
            f"{entry.place}: the split {name!r:.40} is none of {', '.join(SPLITS)}. If the column "
            "means something else, rename it."
        )
    return entry.split or split_named_in(name)


def _share_out(
    corpus: Corpus, origins: Sequence[tuple[str, str | None]], settings: SplitSettings
) -> None:
    """Fill the splits. A document that is given in two stays in the later, held-out one."""
    given = corpus.given_splits = {split for _, split in origins if split}
    prints = [facts.fingerprint for facts in corpus.facts]
    homes: dict[bytes, tuple[str, str]] = {}
    for split in ("test", "validation"):
        for document, (place, stated) in zip(prints, origins, strict=True):
            if stated == split:
                homes.setdefault(document, (split, place))

    for number, (document, (place, stated)) in enumerate(zip(prints, origins, strict=True)):
        home, first_place = homes.get(document) or (draw_split(document, settings, given), "")
        if first_place and stated not in (None, home):
            reason = f"overlap: this {stated} document is also in {home} ({first_place})"
            corpus.skipped.append(Skipped(place, reason))
        else:
            corpus.members[home].append(number)


def check_splits(corpus: Corpus, path: str) -> None:
    """Refuse to train on a corpus that has an empty split."""
    for split, records in corpus.splits.items():
        if records:
            continue
        if split in corpus.given_splits and corpus.skipped:
            cause = "all of its documents overlap with another split, or were drawn for one"
        elif corpus.given_splits and "train" not in corpus.given_splits:
            cause = f"it names only {' and '.join(sorted(corpus.given_splits))}"
        else:
            cause = (
                f"{len(corpus.records)} records are too few. Add more, or raise "
                "data.split.validation and data.split.test"
            )
        raise TetherError(f"{path} leaves the {split} split empty: {cause}.")
