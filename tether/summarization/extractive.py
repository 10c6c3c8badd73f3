"""Summaries that take no model: baselines that any trained one should beat."""

from collections import Counter
from math import log

from tether.summarization.ranges import is_within
from tether.summarization.requests import Request
from tether.summarization.sentences import sentences
from tether.summarization.words import STOP_WORDS, count_words, words

BASELINES = ("lead", "extractive")
LEAD_SENTENCES = 3
MOST_CANDIDATES = 100


def lead(document: str) -> str:
    """Return the first three sentences."""
    return "\n".join(sentences(document)[:LEAD_SENTENCES])


def length_matched(document: str, request: Request, reference: str) -> str:
    """Return the most central sentences that fit the requested length, or come nearest to it.

    The reference's length stands in where the request names no length, or no upper end.
    """
    low, high = asked = request.get("words", (1, None))
    high = high or max(low, count_words(reference))
    parts = sentences(document)[:MOST_CANDIDATES]
    kinds = [set(words(part.casefold())) - STOP_WORDS for part in parts]
    spread = Counter(word for kind in kinds for word in kind)
    # The best choice of sentences for each length. Past the range, one sentence more is enough.
    best: dict[int, tuple[float, list[int]]] = {0: (0.0, [])}
    for place, (part, kind) in enumerate(zip(parts, kinds, strict=True)):
        worth, length = sum(log(spread[word]) for word in sorted(kind)), count_words(part)
        for total, (so_far, chosen) in list(best.items()):
            if total < high and so_far + worth > best.get(total + length, (-1.0,))[0]:
                best[total + length] = so_far + worth, [*chosen, place]

    def rank(total: int) -> tuple[bool, bool, int, float]:
        off = 0 if is_within(total, (low, high)) else min(abs(total - low), abs(total - high))
        return total > 0, is_within(total, asked), -off, best[total][0]

    return "\n".join(parts[place] for place in best[max(best, key=rank)][1])
