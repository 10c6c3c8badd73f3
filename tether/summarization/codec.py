"""From text to ids and back, with the document at hand for what a tokenizer cannot represent."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from tokenizers import Encoding, Tokenizer

from tether.summarization.wordwise import Wordwise, splits_at_spaces

UNKNOWN_MARK = "⁇"
_CONTEXT = 4


class Codec:
    """Serves a pretrained tokenizer.

    T5 reads "10^6" as "10", an unknown token and "6", and copies it so. Dropping that token, as
    transformers does, would write "106".
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_truncation()
        tokenizer.no_padding()
        self.tokenizer = tokenizer
        added = tokenizer.get_added_tokens_decoder()
        self.special = {index: token.content for index, token in added.items() if token.special}
        self.unknown = next((i for i, name in self.special.items() if "unk" in name.lower()), None)
        self._wordwise = Wordwise() if splits_at_spaces(tokenizer) else None

    def __deepcopy__(self, _: object) -> "Codec":
        return self  # What it returns never changes, and caches are keyed by it.

    def encode(self, texts: Iterable[str], contexts: Iterable[str] = ()) -> list[list[int]]:
        """Return the ids of each text, which belongs to the document in `contexts`."""
        if self._wordwise:
            return self._wordwise(list(texts), self._encode)
        return self._encode(list(texts))

    def _encode(self, texts: list[str]) -> list[list[int]]:
        encoded = self.tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return [encoding.ids for encoding in encoded]

    def decode(self, ids: Sequence[int], context: str) -> str:
        """Return the final text, with each unknown token as the document has it in that place."""
        if self.unknown is None or self.unknown not in ids:
            # transformers' clean-up would join words, behind the back of the countdown.
            return " ".join(self.tokenizer.decode(list(ids)).split())
        source = _encoded(self, context)
        tokens, offsets = source.ids, source.offsets
        originals = [place for place, token in enumerate(tokens) if token == self.unknown]
        written = [token for token in ids if token == self.unknown or token not in self.special]

        def original_of(place: int) -> str:
            agreement, best = max(
                ((_agreement(written, place, tokens, other), -other) for other in originals),
                default=(0, 0),
            )
            return context[slice(*offsets[-best])].strip() if agreement else UNKNOWN_MARK

        places = [place for place, token in enumerate(written) if token == self.unknown]
        marked = self.tokenizer.decode(written, skip_special_tokens=False)
        first, *rest = marked.split(self.special[self.unknown])
        text = first + "".join(original_of(p) + part for p, part in zip(places, rest, strict=False))
        return " ".join(text.split())


@lru_cache(maxsize=256)
def _encoded(codec: Codec, document: str) -> Encoding:
    return codec.tokenizer.encode(document, add_special_tokens=False)


def _agreement(one: Sequence[int], place: int, other: Sequence[int], other_place: int) -> int:
    """Count the equal tokens on both sides of two places, up to the first that differs."""
    count = 0
    for side in (-1, 1):
        for distance in range(side, side * (_CONTEXT + 1), side):
            a, b = place + distance, other_place + distance
            if not (0 <= a < len(one) and 0 <= b < len(other) and one[a] == other[b]):
                break
            count += 1
    return count
