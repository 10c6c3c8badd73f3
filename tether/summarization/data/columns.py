"""Which columns hold the documents, the summaries and the ids."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from tether.errors import TetherError
from tether.tables.table import BARE, column_key

# Columns of further references, which are read beside a summary column.
FURTHER_REFERENCES = ("references", "summaries")


@dataclass(frozen=True)
class Role:
    """What a column is needed for. Of the usual names, an earlier group beats a later one."""

    name: str
    usual: tuple[str, ...]
    named: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    is_needed: bool = True
    takes_several: bool = False
    advice: str = ""

    def called(self, names: str | Sequence[str] | None) -> Self:
        """Use the columns that the user names, if any, in place of the usual ones."""
        named = (names,) if isinstance(names, str) else tuple(names or ())
        return replace(self, named=named, is_needed=True) if named else self

    def candidates(self, columns: Sequence[str]) -> list[str]:
        """Return the columns that could serve."""
        if self.named:
            found = [[c for c in columns if column_key(c) == column_key(n)] for n in self.named]
            return [column for group in found for column in group] if all(found) else []
        free = [c for c in columns if column_key(c) not in map(column_key, self.excluded)]
        for group in self.usual:
            if usual := [column for column in free if self._stem(column) in group.split(", ")]:
                further = (c for c in free if column_key(c) in FURTHER_REFERENCES)
                return list(dict.fromkeys([*usual, *(further if self.takes_several else ())]))
        return []

    def choose(self, columns: Sequence[str], file: str) -> list[str]:
        """Return the columns to read, or say why the user must name them."""
        if list(columns) == [BARE] and self.is_needed and not self.named:
            return [BARE]
        found = self.candidates(columns)
        name_of = self._stem if self.takes_several else column_key
        rivals = set(map(name_of, found)) - set(FURTHER_REFERENCES)
        if len(rivals) > 1 and not self.named:
            problem = f"the {self.name} could be in any of {_listed(found)}"
        elif not found and self.is_needed:
            sought = _listed(self.named) if self.named else f"for the {self.name}"
            problem = f"there is no column {sought}. The columns are {_listed(columns)}"
        else:
            return found
        in_params = f", or data.{self.name} in params.yaml" if self.name in _IN_PARAMS else ""
        advice = self.advice or f"Name the right one with --{self.name}{in_params}."
        raise TetherError(f"{file}: {problem}. {advice}")

    def _stem(self, column: str) -> str:
        """Return "summary" for "Summary 2"."""
        key = column_key(column)
        return re.sub(r" ?\d+$", "", key) if self.is_needed else key


_IN_PARAMS = ("document", "summary", "id")

DOCUMENT = Role(
    "document",
    usual=(
        "document, article, dialogue, dialog, conversation, transcript, text, body, content, "
        "story, article text, source text, input text, full text",
        "source, src, input, doc, description, documents, articles",
    ),
)
SUMMARY = Role(
    "summary",
    usual=(
        "summary, highlights, reference summary, target text, summary text",
        "summaries, references, reference, target, tgt, abstract, abstract text, tldr, highlight",
        "output, headline, ref",
    ),
    takes_several=True,
)
# Beside a column that is called a reference, "summary" may well be some system's.
REFERENCE = replace(SUMMARY, usual=("references, reference, gold, gold summary", *SUMMARY.usual))
CANDIDATE = Role(
    "candidate",
    usual=(
        "candidate, prediction, hypothesis, generated, generated summary, predicted summary, "
        "pred, hyp, candidates, predictions, model output, model summary, generated text",
        "output, decoded",
        "summary, summaries, highlights",
    ),
)
ID = Role(
    "id",
    usual=("id", "doc id", "document id", "paper id", "article id", "fname", "uid", "guid"),
    is_needed=False,
)
SPLIT = Role("split", usual=("split",), is_needed=False)
MENTION = Role(
    "phrases",
    usual=(),
    is_needed=False,
    advice="Name the right one with --mention-column, or in params.yaml.",
)
REQUEST = Role("words-column", usual=(), is_needed=False)


def _listed(columns: Sequence[str]) -> str:
    return ", ".join(f"{column[:40]!r}" for column in columns[:30]) + ", ..." * (len(columns) > 30)
