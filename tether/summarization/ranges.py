"""Ranges of word counts, as people write them. Both ends are included; None is an open end."""

import re
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from tether.errors import TetherError

WordRange = tuple[int, int | None]

MAX_WORDS = 1000
_SPELLING = re.compile(r"(\d{1,9})?\s*(?:(-|–|—|\+|to|\.\.|,)\s*(\d{1,9})?)?(?:\s*words?)?")


def parse_range(value: Any) -> WordRange:
    """Read "40-50", "40+", "-50", 45, a pair such as [40, None], or a request that holds one."""
    ends: Any = value.get("words") if isinstance(value, dict) else value
    if isinstance(ends, str) and (
        found := _SPELLING.fullmatch(ends.strip(" []()").casefold().removesuffix(".0"))
    ):
        first, last = (None if end is None else int(end) for end in (found[1], found[3]))
        ends = (first, last if found[2] else first)
    elif isinstance(ends, Integral):
        ends = (ends, ends)

    is_pair = isinstance(ends, list | tuple) and len(ends) == 2 and list(ends) != [None, None]
    if not is_pair or not all(end is None or _is_whole(end) for end in ends):
        raise TetherError(f"{value!r:.40} is not a range of words, such as 40-50, 40+ or 45.")
    low, high = max(1, int(ends[0] or 1)), None if ends[1] is None else int(ends[1])
    if high is not None and high < low:
        raise TetherError(f"The range of words {low}-{high} is empty.")
    if low > MAX_WORDS:
        raise TetherError(f"{low:,} words is over the limit of {MAX_WORDS:,} for a summary.")
    return low, high


def describe_range(words: Sequence[int | None]) -> str:
    """Spell a range of lengths, as in "40-50", "24" or "64+"."""
    low, high = words
    return f"{low}+" if high is None else str(low) if low == high else f"{low}-{high}"


def is_within(length: int, words: Sequence[int | None]) -> bool:
    """Say whether a range holds a length."""
    low, high = words
    return (low or 0) <= length and (high is None or length <= high)


def tokens_for(words: WordRange) -> int:
    """Return a number of tokens that is ample for any summary in a range."""
    low, high = words
    return 3 * (high or 2 * low)


def _is_whole(number: object) -> bool:
    return isinstance(number, Integral) and not isinstance(number, bool) and int(number) >= 0
