"""Examples: records joined with their token ids and their requests."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tether.summarization.controls import Controls, Request
from tether.summarization.corpus import Record, read_split
from tether.summarization.tokens import TokenArray


@dataclass(frozen=True)
class Example:
    """A record as the model sees it."""

    record: Record
    source: np.ndarray
    target: np.ndarray
    request: Request


def load_examples(corpus: Path, tokens: Path, split: str, controls: Controls) -> list[Example]:
    """Load a split. Each example asks for what its first reference has."""
    sources, targets = (TokenArray(tokens / split / name) for name in ("sources", "targets"))
    return [
        Example(
            record,
            sources[index],
            targets[index],
            controls.request(record.document, record.summaries[0]),
        )
        for index, record in enumerate(read_split(corpus, split))
    ]
