"""What a word is. Requests, costs and reports all count with this module."""

import regex

# Scripts written without spaces, where each letter counts as a word.
UNSPACED_LETTER = (
    r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]&&\p{Letter}]"
)
_RUN = regex.compile(rf"{UNSPACED_LETTER}\p{{Mark}}*|[\S--{UNSPACED_LETTER}]+", regex.VERSION1)
_CORE = regex.compile(r"[\p{Letter}\p{Number}](?:.*[\p{Letter}\p{Number}])?\p{Mark}*")


def words(text: str) -> list[str]:
    """Return the whitespace-separated runs with a letter or digit, less outer punctuation."""
    return [core[0] for run in _RUN.findall(text) if (core := _CORE.search(run))]


def count_words(text: str) -> int:
    """Return the length of a text."""
    return len(words(text))
