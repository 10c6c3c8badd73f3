"""Examples: records joined with their token ids and their requests."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from transformers import PreTrainedTokenizerBase

from tether.summarization.controls import Controls, Request
from tether.summarization.corpus import Record, read_split
from tether.summarization.settings import ModelSettings
from tether.summarization.tokens import TokenArray, tokenize


@dataclass(frozen=True)
class Example:
    """A record as the model sees it."""

    record: Record
    source: np.ndarray
    target: np.ndarray
    request: Request


def write_tokens(
    records: Sequence[Record],
    tokenizer: PreTrainedTokenizerBase,
    settings: ModelSettings,
    folder: Path,
) -> dict[str, int]:
    """Tokenize one split into `folder`, and count what the model's windows cut."""
    folder.mkdir(parents=True)
    documents = (settings.prefix + record.document for record in records)
    summaries = (record.summaries[0] for record in records)
    sources = tokenize(tokenizer, documents, settings.max_document_tokens)
    targets = tokenize(tokenizer, summaries, settings.max_summary_tokens)
    return {
        "records": len(records),
        "documents_cut": TokenArray.write(folder / "sources", sources),
        "summaries_cut": TokenArray.write(folder / "targets", targets),
    }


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
