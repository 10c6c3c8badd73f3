"""A whole corpus from a source: its records, their splits, and every row that is left out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from tether.errors import TetherError
from tether.summarization.corpus import SPLITS, Record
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


@dataclass
class Corpus:
    """What a source holds. `records` has the overlapping ones too, which `splits` leaves out."""

    records: list[Record] = field(default_factory=list)
    splits: dict[str, list[Record]] = field(default_factory=lambda: {s: [] for s in SPLITS})
    given_splits: set[str] = field(default_factory=set)
    skipped: list[Skipped] = field(default_factory=list)
    unread: list[Skipped] = field(default_factory=list)
    columns: dict[str, dict[str, None]] = field(default_factory=dict)


def read_corpus(
    path: str, columns: ColumnSettings, settings: SplitSettings, mention: str | None = None
) -> Corpus:
    """Read every row of a source, and put each document in one split only.

    `mention` names the column of phrases to mention.
    """
    roles = [DOCUMENT.called(columns.document), SUMMARY.called(columns.summary)]
    roles += [MENTION.called(mention)] if mention else []
    corpus = Corpus()
    origins: list[tuple[str, str | None]] = []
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
            name = _unused(entry.id, uses)
            corpus.records.append(Record(id=name, document=document, summaries=summaries))
            if phrases := phrases_of(entry.value(MENTION), entry.place):
                corpus.records[-1].mention = phrases
            origins.append((entry.place, _given_split(entry)))
        else:
            corpus.skipped.append(Skipped(entry.place, "no summary" if document else "no document"))
    if not corpus.records:
        place, reason = corpus.skipped[0]
        raise TetherError(f"No row has both a document and a summary. {place} has {reason}.")
    _check_guess(corpus, columns, path)
    _share_out(corpus, origins, settings)
    return corpus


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
    prints = [fingerprint(record.document) for record in corpus.records]
    homes: dict[bytes, tuple[str, str]] = {}
    for split in ("test", "validation"):
        for document, (place, stated) in zip(prints, origins, strict=True):
            if stated == split:
                homes.setdefault(document, (split, place))

    for record, document, (place, stated) in zip(corpus.records, prints, origins, strict=True):
        home, first_place = homes.get(document) or (draw_split(document, settings, given), "")
        if first_place and stated not in (None, home):
            reason = f"overlap: this {stated} document is also in {home} ({first_place})"
            corpus.skipped.append(Skipped(place, reason))
        else:
            corpus.splits[home].append(record)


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
