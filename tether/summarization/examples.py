"""Examples: records joined with their token ids and their requests."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from tether.errors import TetherError
from tether.jsonl import open_rows
from tether.lazy import Lazy
from tether.summarization.controls import Controls
from tether.summarization.corpus import Label, Record
from tether.summarization.ranges import describe_range
from tether.summarization.requests import Request, context_of
from tether.summarization.tokens import TokenArray
from tether.summarization.windows import Windows

MOST_CHECKED = 1000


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

    def examples(self, split: str, controls: Controls, windows: Windows) -> Sequence[Example]:
        """Open a split, for the model whose windows these are. An example is read when needed."""
        sources, targets = (TokenArray(self.tokens / split / n) for n in ("sources", "targets"))
        records = open_rows(self.corpus / f"{split}.jsonl", Record)
        labels = open_rows(self.labels / f"{split}.jsonl", Label)
        if not len(records) == len(labels) == len(sources):
            raise TetherError(f"The {split} records, ids and labels do not match. Make them again.")

        def load(index: int) -> Example:
            record, label = records[index], labels[index]
            request = controls.with_spec(label.request)
            if label.reference:
                record.summaries = [label.reference]
            example = Example(record.document, sources[index], request, record, targets[index])
            return example.refitted(request, windows) if request.get("mention") else example

        return Lazy(range(len(records)), load)


def check_reachable(examples: Sequence[Example], controls: Controls, max_tokens: int) -> None:
    """Refuse a bin of lengths whose references mostly fill the cap: no training could reach it."""
    bins = controls.length_bin
    fills: dict[str, list[bool]] = defaultdict(list)
    for example in examples[:: math.ceil(len(examples) / MOST_CHECKED)]:
        words = example.request.get("words", (1, None))
        if bins and bins.is_exact and not (controls.spec and controls.spec.words):
            words = bins.ranges[bins.index(words[0])]
        fills[describe_range(words)].append(len(example.target) >= max_tokens)
    for words, filled in fills.items():
        if sum(filled) > len(filled) / 2:
            raise TetherError(
                f"model.max_summary_tokens: {max_tokens} is too few for {words} words, as "
                f"{sum(filled)} of {len(filled)} such references need more. Raise it."
            )
