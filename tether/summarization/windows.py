"""Fitting texts into a model's windows, and counting what is lost on the way."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from tether.errors import TetherError
from tether.summarization.selection import select
from tether.summarization.sentences import sentences
from tether.summarization.settings import WindowSettings

TOKEN = np.int32
_TEXTS_PER_CALL = 256


def load_bare_tokenizer(model: str) -> Tokenizer:
    """Load the tokenizer.json of a folder or a hub model. transformers would import torch."""
    try:
        if Path(model).is_dir():
            return Tokenizer.from_file(str(Path(model, "tokenizer.json")))
        return Tokenizer.from_pretrained(model)
    except Exception as error:  # It raises nothing narrower.
        raise TetherError(f"Cannot load the tokenizer.json of {model}: {error}") from error


@dataclass(frozen=True)
class Fitted:
    """A text as the model gets it, and how many tokens it would have had whole."""

    tokens: np.ndarray
    whole_length: int
    letters: int
    unknown_letters: str


class Windows:
    """Turns documents and summaries into ids. The start and the end token always survive."""

    def __init__(self, tokenizer: Tokenizer, settings: WindowSettings) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self._tokenizer = tokenizer
        self._settings = settings
        added = tokenizer.get_added_tokens_decoder()
        special = {index: token.content for index, token in added.items() if token.special}
        self._is_special = np.isin(range(tokenizer.get_vocab_size()), list(special))
        self._unknown = [index for index, name in special.items() if "unk" in name.lower()][:1]
        self._stand_in = (self._unknown or self._encode(["?"])[0])[-1]
        sample = tokenizer.encode("a")
        body = np.flatnonzero(np.array(sample.special_tokens_mask) == 0)
        self._start, self._end = sample.ids[: body[0]], sample.ids[body[-1] + 1 :]
        self._is_known: dict[str, bool] = {}

    def documents(self, texts: Iterable[str]) -> Iterator[Fitted]:
        """Fit each document, with the model's prefix before it."""
        settings = self._settings
        selects = settings.long_documents == "select"
        return self._fit(texts, settings.prefix, settings.max_document_tokens, selects)

    def summaries(self, texts: Iterable[str]) -> Iterator[Fitted]:
        """Fit each summary, as a target for training."""
        return self._fit(texts, "", self._settings.max_summary_tokens, selects=False)

    def _fit(
        self, texts: Iterable[str], prefix: str, window: int, selects: bool
    ) -> Iterator[Fitted]:
        frame = len(self._start) + len(self._end)
        texts = iter(texts)
        while batch := list(islice(texts, _TEXTS_PER_CALL)):
            for text, ids in zip(batch, self._encode(prefix + t for t in batch), strict=True):
                whole_length = len(ids) + frame
                if selects and whole_length > window:
                    first, *rest = sentences(prefix + text)
                    ids = select(self._encode([first, *(" " + s for s in rest)]), window - frame)
                body = np.array(ids[: window - frame], dtype=TOKEN)
                # A "</s>" in the user's text must not end it.
                body[self._is_special[body]] = self._stand_in
                tokens = np.concatenate([self._start, body, self._end]).astype(TOKEN)
                yield Fitted(tokens, whole_length, *self._letters(text))

    def _encode(self, texts: Iterable[str]) -> list[list[int]]:
        encoded = self._tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        return [encoding.ids for encoding in encoded]

    def _letters(self, text: str) -> tuple[int, str]:
        """Count the letters, and return those that the tokenizer cannot represent."""
        alphabet = [character for character in set(text) if character.isalpha()]
        for letter in set(alphabet) - self._is_known.keys():
            self._is_known[letter] = set(self._unknown).isdisjoint(self._encode([letter])[0])
        unknown = sorted(letter for letter in alphabet if not self._is_known[letter])
        return sum(map(str.isalpha, text)), "".join(u * text.count(u) for u in unknown)
