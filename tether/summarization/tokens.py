"""Text as token ids, stored in memory-mapped arrays."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from transformers import AutoTokenizer, PreTrainedTokenizerBase

from tether.summarization.corpus import Record
from tether.summarization.settings import ModelSettings

TOKEN = np.int32
_TEXTS_PER_CALL = 1000


def load_tokenizer(source: str | Path) -> PreTrainedTokenizerBase:
    """Load the tokenizer of a folder or a hub model."""
    return AutoTokenizer.from_pretrained(source, trust_remote_code=False)


def tokenize(
    tokenizer: PreTrainedTokenizerBase, texts: Iterable[str], max_tokens: int
) -> Iterator[tuple[np.ndarray, bool]]:
    """Yield each text's ids and whether it was cut. The start and the end token always survive."""
    special = np.array(tokenizer.all_special_ids)
    texts = iter(texts)
    while batch := list(islice(texts, _TEXTS_PER_CALL)):
        for ids in tokenizer(batch, add_special_tokens=False, verbose=False)["input_ids"]:
            tokens = np.array([*ids[: max_tokens - 1], tokenizer.eos_token_id], dtype=TOKEN)
            # A "</s>" in the user's text must not end it.
            body = tokens[:-1]
            body[np.isin(body, special)] = tokenizer.unk_token_id
            yield tokens, len(ids) >= max_tokens


def detokenize(tokenizer: PreTrainedTokenizerBase, sequences: Sequence[Sequence[int]]) -> list[str]:
    """Return the final text of each sequence."""
    # transformers' clean-up would join words, behind the back of the countdown.
    texts = tokenizer.batch_decode(
        [list(sequence) for sequence in sequences],
        skip_special_tokens=True,
        clean_up_tokenization_spaces=False,
    )
    return [" ".join(text.split()) for text in texts]


class TokenArray:
    """Sequences of ids, end to end in one file, with their offsets in another."""

    def __init__(self, stem: Path) -> None:
        self._tokens = np.memmap(stem.with_suffix(".int32"), dtype=TOKEN, mode="r")
        self._offsets = np.load(stem.with_suffix(".offsets.npy"), mmap_mode="r")

    @staticmethod
    def write(stem: Path, tokenized: Iterable[tuple[np.ndarray, bool]]) -> int:
        """Store what `tokenize` yields, and return how many sequences were cut."""
        offsets, cuts = [0], 0
        with stem.with_suffix(".int32").open("wb") as file:
            for tokens, was_cut in tokenized:
                file.write(tokens.tobytes())
                offsets.append(offsets[-1] + len(tokens))
                cuts += was_cut
        np.save(stem.with_suffix(".offsets.npy"), np.array(offsets, dtype=np.int64))
        return cuts

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> np.ndarray:
        return np.asarray(self._tokens[self._offsets[index] : self._offsets[index + 1]])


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
