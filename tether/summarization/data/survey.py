"""What a corpus holds, as `tether data`, the report and the model card tell it."""

__lazy_modules__ = ["tether.summarization.data.reading"]

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from typing import Self

import numpy as np
from pydantic import BaseModel

from tether.summarization.corpus import Record
from tether.summarization.data.reading import Corpus

HEADERS = ["Split", "Made", "Records", "Used", "References", "Document words", "Summary words"]
LENGTHS_NOTE = "Lengths are the median, with the shortest and the longest in brackets."


class SplitSurvey(BaseModel):
    """Counts, and the shortest, median and longest length in words."""

    is_given: bool
    records: int
    used: int
    references: int
    document_words: tuple[int, int, int]
    summary_words: tuple[int, int, int]


class Survey(BaseModel):
    """Counts and lengths. It names rows by their place, and quotes none."""

    columns: dict[str, list[str]]
    splits: dict[str, SplitSurvey]
    skipped: list[tuple[str, str]]
    unread: list[tuple[str, str]]
    sha256: str

    @classmethod
    def of(cls, corpus: Corpus, used: Mapping[str, Sequence[Record]]) -> Self:
        """Survey a corpus, of whose splits the records in `used` go on."""
        digest = sha256(b"".join(facts.digest for facts in corpus.facts))
        members = {split: [corpus.facts[n] for n in own] for split, own in corpus.members.items()}
        splits = {
            split: SplitSurvey(
                is_given=split in corpus.given_splits,
                records=len(facts),
                used=len(used[split]),
                references=sum(len(one.summary_words) for one in facts),
                document_words=_spread(one.document_words for one in facts),
                summary_words=_spread(words for one in facts for words in one.summary_words),
            )
            for split, facts in members.items()
            if facts
        }
        columns = {role: list(names) for role, names in corpus.columns.items() if names}
        return cls(
            columns=columns,
            splits=splits,
            skipped=list(corpus.skipped),
            unread=list(corpus.unread),
            sha256=digest.hexdigest(),
        )

    @property
    def rows(self) -> list[list[str]]:
        """A row under `HEADERS` for each split."""
        return [
            [
                name,
                "as given" if split.is_given else "by hash",
                *(f"{count:,}" for count in (split.records, split.used, split.references)),
                *(
                    f"{median:,} ({shortest:,}-{longest:,})"
                    for shortest, median, longest in (split.document_words, split.summary_words)
                ),
            ]
            for name, split in self.splits.items()
        ]

    @property
    def outline(self) -> str:
        """How many rows were read, from which columns, and how many were skipped for what."""
        kept = sum(split.records for split in self.splits.values())
        reasons = Counter(reason.split(":")[0] for _, reason in self.skipped)
        why = ", ".join(f"{count:,} with {reason}" for reason, count in reasons.items())
        columns = "; ".join(
            f"{role} from {', '.join(map(repr, names))}" for role, names in self.columns.items()
        )
        skipped = f"{len(self.skipped):,} skipped ({why})" if why else "none skipped"
        unread = f" Files or sheets not read: {len(self.unread):,}." if self.unread else ""
        return f"{kept:,} records, {skipped}.{unread} Columns: {columns}."

    def left_out(self, limit: int) -> list[str]:
        """Name the first of what is not read and of the skipped rows, each with its reason."""
        everything = self.unread + self.skipped
        lines = [f"{place}: {reason}" for place, reason in everything[:limit]]
        more = len(everything) - len(lines)
        return [*lines, f"and {more:,} more"] if more else lines


def _spread(words: Iterable[int]) -> tuple[int, int, int]:
    lengths = np.fromiter(words, dtype=int)
    return int(lengths.min()), round(np.median(lengths)), int(lengths.max())
