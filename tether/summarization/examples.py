"""Examples: records joined with their token ids and their requests."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from tether.errors import TetherError
from tether.jsonl import read_rows
from tether.summarization.controls import Controls
from tether.summarization.corpus import Label, Record, read_split
from tether.summarization.ranges import describe_range
from tether.summarization.requests import Request, context_of
from tether.summarization.tokens import TokenArray
from tether.summarization.windows import Windows


@dataclass(frozen=True)
class Query:
    """A document, its ids, and what is asked of its summary."""

    document: str
    source: np.ndarray
    request: Request

    @cached_property
    def context(self) -> str:
        """The text that a summary may draw on."""
        return context_of(self.document, self.request)


@dataclass(frozen=True)
class Example(Query):
    """A query with its record, and the ids of the reference to train on."""

    record: Record
    target: np.ndarray

    def refitted(self, request: Request, windows: Windows) -> Self:
        """Ask for other phrases, which change what the model reads."""
        [source] = windows.documents([self.document], [request["mention"]])
        [target] = windows.summaries(
            self.record.summaries[:1], [context_of(self.document, request)]
        )
        return replace(self, source=source.tokens, request=request, target=target.tokens)


@dataclass(frozen=True)
class Store:
    """The folders in which the stages keep a corpus, its ids and its labels."""

    corpus: Path
    tokens: Path
    labels: Path

    def examples(self, split: str, controls: Controls, windows: Windows) -> list[Example]:
        """Load a split, for the model whose windows these are."""
        return list(self._examples(split, controls, windows))

    def _examples(self, split: str, controls: Controls, windows: Windows) -> Iterator[Example]:
        sources, targets = (TokenArray(self.tokens / split / n) for n in ("sources", "targets"))
        labels = read_rows(self.labels / f"{split}.jsonl", Label)
        for index, (record, label) in enumerate(
            zip(read_split(self.corpus, split), labels, strict=True)
        ):
            request = controls.with_spec(label.request)
            if label.reference:
                record = record.model_copy(update={"summaries": [label.reference]})
            example = Example(record.document, sources[index], request, record, targets[index])
            yield example.refitted(request, windows) if request.get("mention") else example


def check_reachable(examples: Sequence[Example], controls: Controls, max_tokens: int) -> None:
    """Refuse a bin of lengths whose references mostly fill the cap: no training could reach it."""
    bins = controls.length_bin
    fills: dict[str, list[bool]] = defaultdict(list)
    for example in examples:
        words = example.request.get("words", (1, None))
        if bins and bins.is_exact and not (controls.spec and controls.spec.words):
            words = bins.ranges[bins.index(words[0])]
        fills[describe_range(words)].append(len(example.target) >= max_tokens)
    for words, filled in fills.items():
        if sum(filled) > len(filled) / 2:
            raise TetherError(
                f"model.max_summary_tokens: {max_tokens} is too few for {words} words, as "
                f"{sum(filled)} of {len(filled)} such training references need more. Raise it."
            )
