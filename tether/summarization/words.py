"""What a word is. Requests, costs and reports all count with this module."""

import regex

# Scripts written without spaces, where each letter counts as a word.
UNSPACED_LETTER = (
    r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]&&\p{Letter}]"
)
_RUN = regex.compile(rf"{UNSPACED_LETTER}\p{{Mark}}*|[\S--{UNSPACED_LETTER}]+", regex.VERSION1)
_CORE = regex.compile(r"[\p{Letter}\p{Number}](?:.*[\p{Letter}\p{Number}])?\p{Mark}*")
_LETTER_OR_DIGIT = regex.compile(r"[\p{Letter}\p{Number}]")
_NO_PART_OF_A_WORD = regex.compile(r"[^\p{Letter}\p{Number}\s]+")
_UNSPACED = regex.compile(UNSPACED_LETTER, regex.VERSION1)
_ASCII_SYMBOLS = bytes(c for c in range(128) if not (bytes([c]).isalnum() or bytes([c]).isspace()))
_STOP_WORDS = (
    "a about after again against all also am an and any are as at be because been before being "
    "between both but by can could did do does down during each few for from had has have he her "
    "here him his how i if in into is it its just may me might more most must my no nor not now "
    "of off on once only or other our out over own same shall she should so some such than that "
    "the their them then there these they this those through to too under until up us very was "
    "we were what when where which while who whom why will with would you your"
)
STOP_WORDS = frozenset(_STOP_WORDS.split())


def words(text: str) -> list[str]:
    """Return the whitespace-separated runs with a letter or digit, less outer punctuation."""
    return [core[0] for run in _RUN.findall(text) if (core := _CORE.search(run))]


def word_spans(text: str) -> list[tuple[int, int]]:
    """Return where each word begins and ends, with its punctuation."""
    return [run.span() for run in _RUN.finditer(text) if _CORE.search(run[0])]


def count_words(text: str) -> int:
    """Return `len(words(text))`, many times faster."""
    if text.isascii():
        return len(text.encode().translate(None, _ASCII_SYMBOLS).split())
    return len(_UNSPACED.sub(" x ", _NO_PART_OF_A_WORD.sub("", text)).split())


def letters_and_digits(text: str) -> bytes:
    """Return a text's words run together, without their punctuation, in UTF-8."""
    bare = text if text.isascii() else "".join(_NO_PART_OF_A_WORD.sub("", text).split())
    return b"".join(bare.encode().translate(None, _ASCII_SYMBOLS).split())


def has_words(text: str) -> bool:
    """Say whether a text has a letter or a digit."""
    return bool(_LETTER_OR_DIGIT.search(text))
