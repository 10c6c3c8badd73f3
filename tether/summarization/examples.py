"""Examples: records joined with their token ids and their requests."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tether.errors import TetherError
from tether.summarization.controls import Controls, Request
from tether.summarization.corpus import Record, read_split
from tether.summarization.tokens import TokenArray


@dataclass(frozen=True)
class Query:
    """A document, its ids, and what is asked of its summary."""

    document: str
    source: np.ndarray
    request: Request


@dataclass(frozen=True)
class Example(Query):
    """A query with its record, and the ids of the reference to train on."""

    record: Record
    target: np.ndarray

    @classmethod
    def of(cls, record: Record, source: np.ndarray, target: np.ndarray, controls: Controls) -> Self:
        """Ask for what the controls make of the record's first reference."""
        request = controls.request(record.document, record.summaries[0])
        return cls(record.document, source, request, record, target)


def load_examples(corpus: Path, tokens: Path, split: str, controls: Controls) -> list[Example]:
    """Load a split."""
    sources, targets = (TokenArray(tokens / split / name) for name in ("sources", "targets"))
    return [
        Example.of(record, sources[index], targets[index], controls)
        for index, record in enumerate(read_split(corpus, split))
    ]


def check_reachable(examples: Sequence[Example], max_tokens: int) -> None:
    """Refuse a request whose references mostly fill the cap: no training could satisfy it."""
    fills: dict[str, list[bool]] = defaultdict(list)
    for example in examples:
        fills[str(example.request)].append(len(example.target) >= max_tokens)
    for request, filled in fills.items():
        if sum(filled) > len(filled) / 2:
            raise TetherError(
                f"model.max_summary_tokens: {max_tokens} is too few for the request {request}, "
                f"as {sum(filled)} of its {len(filled)} training references need more. Raise it."
            )
