"""Tokenizing each distinct word once, where that is sure to give the ids of the whole text."""

import json
import re
from collections.abc import Callable, Sequence
from itertools import chain

from tokenizers import Tokenizer, normalizers

MAX_CHARACTERS_KEPT = 2_000_000
_FIRST_SPACE = re.compile(r" (?<=\S )")

Encode = Callable[[list[str]], list[list[int]]]


def splits_at_spaces(tokenizer: Tokenizer) -> bool:
    """Say whether no token reaches across the space after a word, as in T5, BART or GPT-2."""
    added = tokenizer.get_added_tokens_decoder().values()
    if not tokenizer.pre_tokenizer or any(t.rstrip or " " in t.content for t in added):
        return False
    stated = json.loads(tokenizer.pre_tokenizer.__getstate__())
    if stated["type"] == "ByteLevel":
        return bool(stated["use_regex"]) and tokenizer.normalizer is None
    kinds = [part["type"] for part in stated.get("pretokenizers", [])]
    is_local = isinstance(tokenizer.normalizer, normalizers.Precompiled | None)
    return is_local and kinds == ["WhitespaceSplit", "Metaspace"]


class Wordwise:
    """Remembers the ids of the words that follow a space."""

    def __init__(self) -> None:
        self._ids: dict[str, list[int]] = {}
        self._characters = 0

    def __call__(self, texts: Sequence[str], encode: Encode) -> list[list[int]]:
        """Return `encode(texts)`."""
        if self._characters > MAX_CHARACTERS_KEPT:
            self._ids, self._characters = {}, 0
        known, rows = self._ids, list(map(_FIRST_SPACE.split, texts))
        new = list(set().union(*(row[1:] for row in rows)).difference(known))
        found = encode([*(row[0] for row in rows), *(" " + word for word in new)])
        known.update(zip(new, found[len(rows) :], strict=True))
        self._characters += sum(map(len, new))
        return [
            list(chain(first, *map(known.__getitem__, row[1:])))
            for first, row in zip(found, rows, strict=False)
        ]
