"""Documents to summarize, each with the length asked of it."""

from collections.abc import Iterator
from dataclasses import dataclass

from tether.errors import TetherError
from tether.summarization.data.cells import label_of
from tether.summarization.data.columns import DOCUMENT, ID, REQUEST
from tether.summarization.data.entries import Entry, read_entries
from tether.summarization.ranges import WordRange, parse_range


@dataclass(frozen=True)
class Order:
    """One row's document and request."""

    place: str
    id: str
    document: str
    words: WordRange | None


@dataclass(frozen=True)
class Orders:
    """The rows of a source, read anew on each pass. `words` serves those with no range."""

    path: str
    document_column: str | None
    id_column: str | None
    words: WordRange | None
    words_column: str | None
    by_lines: bool

    def __iter__(self) -> Iterator[Order]:
        roles = [
            DOCUMENT.called(self.document_column),
            ID.called(self.id_column),
            REQUEST.called(self.words_column),
        ]
        for entry in read_entries(self.path, roles, "lines" if self.by_lines else "whole"):
            if not entry.is_blank:
                yield Order(entry.place, entry.id, entry.text(DOCUMENT), self._words(entry))

    def _words(self, entry: Entry) -> WordRange | None:
        if (value := entry.value(REQUEST)) is None:
            return self.words
        try:
            return parse_range(label_of(value, entry.place) if isinstance(value, float) else value)
        except TetherError as error:
            raise TetherError(f"{entry.place}: {error}") from error
