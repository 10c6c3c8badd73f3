"""Choosing what a model reads of a document that is longer than its window."""

import heapq
from collections.abc import Sequence

import numpy as np

# Most documents open with what they are about, so this share of the window goes to the opening.
OPENING_SHARE = 0.5
_MIN_PIECES = 8


def select(
    sentences: Sequence[Sequence[int]], budget: int, needed: Sequence[int] = ()
) -> list[int]:
    """Return at most `budget` tokens: the opening, the `needed` sentences, then the most useful.

    A token is worth more the more often the document uses it, unless most sentences do. It counts
    once, so a sentence that says nothing new is left out. The order of the document is kept.
    """
    longest = max(1, budget // _MIN_PIECES * 2)
    pieces = [s[start : start + longest] for s in sentences for start in range(0, len(s), longest)]
    owners = [index for index, s in enumerate(sentences) for _ in range(0, len(s), longest)]
    kinds = [np.array(sorted(set(piece))) for piece in pieces]
    spread = np.bincount(np.concatenate(kinds))
    worth = np.log1p(spread) * np.log(1 + len(pieces) / np.maximum(spread, 1))

    chosen: list[int] = []
    room = budget

    def take(index: int) -> None:
        nonlocal room
        chosen.append(index)
        room -= len(pieces[index])
        worth[kinds[index]] = 0

    def gain(index: int) -> float:
        return float(worth[kinds[index]].sum()) / len(pieces[index]) ** 0.5

    while len(chosen) < len(pieces) and budget - room < OPENING_SHARE * budget:
        take(len(chosen))
    for index in range(len(chosen), len(pieces)):
        if owners[index] in needed and len(pieces[index]) <= room:
            take(index)
    # Gains only fall, so one that is still the best when brought up to date is the best of all.
    waiting = [(-gain(index), index) for index in set(range(len(pieces))).difference(chosen)]
    heapq.heapify(waiting)
    while waiting:
        stale, index = heapq.heappop(waiting)
        if len(pieces[index]) > room:
            continue
        if (fresh := -gain(index)) == stale:
            take(index)
        else:
            heapq.heappush(waiting, (fresh, index))
    return [token for index in sorted(chosen) for token in pieces[index]]
