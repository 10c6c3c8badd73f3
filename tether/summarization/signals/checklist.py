"""The signal of phrases to mention: which are still to come."""

from bisect import bisect_left
from functools import lru_cache
from typing import NamedTuple

from tether.summarization.codec import Codec
from tether.summarization.endings import has_full_stop
from tether.summarization.examples import Query
from tether.summarization.mentions import is_mentioned
from tether.summarization.signals.pointing import Cue, PointingSignal

MOST_COUNTED = 4
LENGTHS = (0, 4, 8, 16, 24, 32, 48, 64, 96)

# The rows of the table of boosts. The last three each begin a block.
_DONE, _BEGUN, _AFTER_STOP, _BY_COUNT = range(4)
_BY_LENGTH = _BY_COUNT + MOST_COUNTED + 1
_BOOSTS = _BY_LENGTH + len(LENGTHS) + 1


class Item(NamedTuple):
    """One phrase, and the token that would begin it or take it further."""

    token: int
    is_begun: bool
    is_done: bool


@lru_cache(maxsize=16_384)
def tick_off(
    codec: Codec, context: str, phrases: tuple[str, ...], written: tuple[int, ...]
) -> tuple[str, list[Item]]:
    """Return the text so far, and where each phrase stands in it."""
    text, items = codec.decode(written, context), []
    for phrase, tokens in zip(phrases, _spelled(codec, context, phrases), strict=True):
        is_done = is_mentioned(phrase, text)
        beginnings = range(0 if is_done else len(tokens) - 1, 0, -1)
        begun = next((count for count in beginnings if written[-count:] == tokens[:count]), 0)
        items.append(Item(tokens[begun], begun > 0, is_done))
    return text, items


class Checklist(PointingSignal):
    """Shows how many phrases are missing, and points at the token that each needs next."""

    def __init__(self, codec: Codec, size: int) -> None:
        # The last row is for a request with no phrases.
        super().__init__(MOST_COUNTED + 2, _BOOSTS, size)
        self.codec = codec

    def brief(self, query: Query) -> tuple[str, tuple[str, ...]]:
        """Return the document and the phrases."""
        return query.context, tuple(query.request.get("mention", ()))

    def cue(self, brief: tuple[str, tuple[str, ...]], written: tuple[int, ...]) -> Cue:
        """Tick off the phrases that the text has."""
        text, items = tick_off(self.codec, *brief, written)
        missing = min(MOST_COUNTED, sum(not item.is_done for item in items))
        waiting = (_BY_COUNT + missing, _BY_LENGTH + bisect_left(LENGTHS, len(written)))
        after_stop = (_AFTER_STOP,) if has_full_stop(text[-8:]) else ()
        # Where phrases share a token, a later entry takes it.
        pointed: dict[int, tuple[int, ...]] = {i.token: (_DONE,) for i in items if i.is_done}
        pointed |= {item.token: waiting + after_stop for item in items if not item.is_done}
        pointed |= {item.token: (_BEGUN, *waiting) for item in items if item.is_begun}
        return Cue((missing if items else MOST_COUNTED + 1,), pointed)


@lru_cache(maxsize=1024)
def _spelled(codec: Codec, context: str, phrases: tuple[str, ...]) -> list[tuple[int, ...]]:
    encoded = codec.encode([f" {phrase}" for phrase in phrases], [context] * len(phrases))
    return list(map(tuple, encoded))
