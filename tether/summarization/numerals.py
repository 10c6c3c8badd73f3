"""The numbers in a text, by value: "1,000", "1000.0" and "thousand" are one number."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex

_UNITS = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {
    **{word: value for value, word in enumerate(f"zero {_UNITS} {_TEENS}".split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), start=2)},
    **{"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9},
    "trillion": 10**12,
}
_NUMBER = regex.compile(
    r"(?P<digits>\d{1,3}(?:,\d{3})++(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?)"
    r"|\b(?:\L<tens>[- ]\L<units>|\L<all>)\b",
    regex.IGNORECASE,
    tens=_TENS.split(),
    units=_UNITS.split(),
    all=list(_VALUES),
)
# "One" is as often a pronoun.
_NO_NUMBER = "one"


def new_numbers(summary: str, document: str) -> list[int]:
    """Return the place, in characters, of each number of a summary that the document lacks."""
    known, _ = _numbers_of(document)
    return [
        found.start()
        for found, value in _numbers(summary)
        if value not in known and found[0].casefold() != _NO_NUMBER
    ]


def may_stay_true(beginning: str, document: str) -> bool:
    """Say whether a text has no new number, or only one at its end that may yet become right.

    "20" may go on to "2019", and "Ten" to "Tenerife".
    """
    if not (places := new_numbers(beginning, document)):
        return True
    known, spellings = _numbers_of(document)
    rest = beginning[places[0] :].casefold()
    if rest[0].isdigit():
        return f" {rest}" in spellings
    is_begun = any(spelling.startswith(rest) for spelling in map(_in_words, known))
    return is_begun or bool(regex.search(rf"(?i)\b{regex.escape(rest)}\w", document))


def _in_words(value: str) -> str:
    """Spell a number of two parts, such as "twenty-five"."""
    if not regex.fullmatch("[2-9][1-9]", value):
        return ""
    return f"{_TENS.split()[int(value[0]) - 2]}-{_UNITS.split()[int(value[1]) - 1]}"


@lru_cache(maxsize=1024)
def _numbers_of(document: str) -> tuple[frozenset[str], str]:
    found = list(_numbers(document))
    return frozenset(value for _, value in found), "".join(f" {match[0]}" for match, _ in found)


def _numbers(text: str) -> Iterator[tuple[regex.Match[str], str]]:
    for found in _NUMBER.finditer(text):
        if found["digits"]:
            plain = "".join(str(unicodedata.digit(c, c)) for c in found[0].replace(",", ""))
            whole, _, fraction = plain.partition(".")
            yield found, f"{whole.lstrip('0') or 0}.{fraction}".rstrip("0").rstrip(".")
        else:
            parts = regex.split("[- ]", found[0].casefold())
            yield found, str(sum(_VALUES.get(part, 0) for part in parts))
