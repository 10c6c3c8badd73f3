"""Documents to summarize, each with what its row asks of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from tether.errors import TetherError
from tether.summarization.data.cells import label_of, phrases_of
from tether.summarization.data.columns import DOCUMENT, ID, MENTION, REQUEST
from tether.summarization.data.entries import Entry, read_entries
from tether.summarization.ranges import WordRange, parse_range
from tether.tables.table import column_key


@dataclass(frozen=True)
class Order:
    """One row's document and request."""

    place: str
    id: str
    document: str
    words: WordRange | None
    mention: list[str] | None  # None without such a column.


@dataclass(frozen=True)
class Orders:
    """The rows of a source, read anew on each pass. `words` serves those with no range."""

    path: str
    document_column: str | None
    id_column: str | None
    words: WordRange | None
    words_column: str | None
    by_lines: bool
    mention_column: str | None = None
    # The model's own column of phrases, which is read if it is there.
    usual_mention_column: str | None = None

    def __iter__(self) -> Iterator[Order]:
        usual = (column_key(self.usual_mention_column),) if self.usual_mention_column else ()
        roles = [
            replace(MENTION, usual=usual).called(self.mention_column),
            DOCUMENT.called(self.document_column),
            ID.called(self.id_column),
            REQUEST.called(self.words_column),
        ]
        for entry in read_entries(self.path, roles, "lines" if self.by_lines else "whole"):
            if not entry.is_blank:
                phrases = phrases_of(entry.value(MENTION), entry.place)
                mention = phrases if entry.cells[MENTION.name] else None
                yield Order(
                    entry.place, entry.id, entry.text(DOCUMENT), self._words(entry), mention
                )

    def _words(self, entry: Entry) -> WordRange | None:
        if (value := entry.value(REQUEST)) is None:
            return self.words
        try:
            return parse_range(label_of(value, entry.place) if isinstance(value, float) else value)
        except TetherError as error:
            raise TetherError(f"{entry.place}: {error}") from error
