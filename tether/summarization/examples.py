"""Examples: records joined with their token ids and their requests."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tether.errors import TetherError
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
