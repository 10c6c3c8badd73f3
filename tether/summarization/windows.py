"""Fitting texts into a model's windows, and counting what is lost on the way."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, chain, repeat
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from tether.errors import explained
from tether.summarization.endings import as_one_line
from tether.summarization.mentions import is_mentioned
from tether.summarization.requests import context_of
from tether.summarization.selection import select
from tether.summarization.sentences import sentences
from tether.summarization.settings import WindowSettings
from tether.summarization.slots import codec_for

TOKEN = np.int32
_TEXTS_PER_CALL = 256


def load_bare_tokenizer(model: str) -> Tokenizer:
    """Load the tokenizer.json of a folder or a hub model. transformers would import torch."""
    with explained(f"Cannot load the tokenizer.json of {model}"):
        if Path(model).is_dir():
            return Tokenizer.from_file(str(Path(model, "tokenizer.json")))
        return Tokenizer.from_pretrained(model)


@dataclass(frozen=True)
class Fitted:
    """A text as the model gets it, and how many tokens it would have had whole."""

    tokens: np.ndarray
    whole_length: int
    letters: int
    unknown_letters: str


class Windows:
    """Turns documents and summaries into ids. The tokens that frame a text always survive."""

    def __init__(
        self, tokenizer: Tokenizer, settings: WindowSettings, shows_mentions: bool = False
    ) -> None:
        self._codec = codec = codec_for(tokenizer)
        self._settings = settings
        self._shows_mentions = shows_mentions
        self._is_special = np.isin(range(tokenizer.get_vocab_size()), list(codec.special))
        question_mark, prefix, self._suffix = codec.encode(
            ["?", settings.prefix.rstrip(), settings.suffix]
        )
        self._stand_in = question_mark[-1] if codec.unknown is None else codec.unknown
        self._prefix_length = len(prefix)
        sample = tokenizer.encode("a")
        body = np.flatnonzero(np.array(sample.special_tokens_mask) == 0)
        self._start, self._end = sample.ids[: body[0]], sample.ids[body[-1] + 1 :]
        self._is_known: dict[str, bool] = {}

    def documents(
        self, texts: Iterable[str], mentions: Iterable[Sequence[str]] = ()
    ) -> Iterator[Fitted]:
        """Fit each document between the model's prefix and suffix, for its phrases to mention."""
        settings = self._settings
        end = self._suffix + (self._end if settings.appended_end is None else [])
        room = settings.max_document_tokens - len(self._start) - len(end)
        selects = settings.long_documents == "select"
        pairs = zip(texts, chain(mentions, repeat(())), strict=False)
        for batch in batched(pairs, _TEXTS_PER_CALL):
            heads = [settings.prefix + self._listed(phrases) for _, phrases in batch]
            contexts = [context_of(text, {"mention": phrases}) for text, phrases in batch]
            # A text with more words than there is room is read by its sentences alone.
            are_long = [selects and len(text.split()) > room for text, _ in batch]
            whole = (
                "" if are_long[row] else heads[row] + text for row, (text, _) in enumerate(batch)
            )
            for row, ids in enumerate(self._codec.encode(whole, contexts)):
                (text, phrases), length = batch[row], len(ids)
                if are_long[row] or (selects and length > room):
                    ids, of_sentences = self._select(heads[row], text, phrases, contexts[row], room)
                    length = length or of_sentences
                tokens = self._framed(self._start, ids[:room], end, self._prefix_length)
                yield Fitted(tokens, len(self._start) + length + len(end), *self._letters(text))

    def summaries(self, texts: Iterable[str], contexts: Iterable[str] = ()) -> Iterator[Fitted]:
        """Fit each summary, as a target for training on the document in `contexts`."""
        start, end, space = self._start, self._end, ""
        if self._settings.appended_end is not None:
            start, end = [], [self._settings.appended_end]
            space = "" if self._settings.suffix[-1:].isspace() else " "
        room = self._settings.max_summary_tokens - len(start) - len(end)
        pairs = zip(texts, chain(contexts, repeat("")), strict=False)
        for batch in batched(pairs, _TEXTS_PER_CALL):
            # Outputs have no line breaks, so a model need not spend tokens on them.
            plain = (space + as_one_line(text) for text, _ in batch)
            encoded = self._codec.encode(plain, (context for _, context in batch))
            for (text, _), ids in zip(batch, encoded, strict=True):
                tokens = self._framed(start, ids[:room], end)
                yield Fitted(tokens, len(start) + len(ids) + len(end), *self._letters(text))

    def _listed(self, phrases: Sequence[str]) -> str:
        return f"{'; '.join(phrases)} | " if phrases and self._shows_mentions else ""

    def _select(
        self, head: str, text: str, phrases: Sequence[str], context: str, room: int
    ) -> tuple[list[int], int]:
        """Return the ids that are kept, and how many there were."""
        first, *rest = parts = sentences(text)
        needed = [
            next((index for index, part in enumerate(parts) if is_mentioned(phrase, part)), 0)
            for phrase in phrases
        ]
        spaced = [head + first, *(" " + part for part in rest)]
        encoded = self._codec.encode(spaced, repeat(context))
        return select(encoded, room, needed), sum(map(len, encoded))

    def _framed(
        self, start: list[int], ids: list[int], end: list[int], trusted: int = 0
    ) -> np.ndarray:
        body = np.array(ids, dtype=TOKEN)
        # A "</s>" in the user's text must not end it.
        body[trusted:][self._is_special[body[trusted:]]] = self._stand_in
        return np.concatenate([start, body, end]).astype(TOKEN)

    def _letters(self, text: str) -> tuple[int, str]:
        """Count the letters, and return those that the tokenizer cannot represent."""
        characters = set(text)
        alphabet = set(filter(str.isalpha, characters))
        for letter in alphabet - self._is_known.keys():
            self._is_known[letter] = self._codec.unknown not in self._codec.encode([letter])[0]
        unknown = sorted(letter for letter in alphabet if not self._is_known[letter])
        letters = len(text) - sum(map(text.count, characters - alphabet))
        return letters, "".join(u * text.count(u) for u in unknown)
