"""From a cell's value to text."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from tether.errors import TetherError
from tether.summarization.data.columns import FURTHER_REFERENCES, SUMMARY
from tether.summarization.mentions import checked_mentions, split_phrases
from tether.summarization.words import has_words
from tether.tables.table import BARE, column_key, is_blank

MAX_CHARACTERS = 1_000_000
# What a list under each name holds, in the corpora that use it: "target" is SciTLDR's.
_LISTS_OF_REFERENCES = (*FURTHER_REFERENCES, "reference", "ref", "gold", "target", "tldr", BARE)
_LITERAL = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\"""")
_FAILED_FORMULAS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NULL!", "#NUM!")


def text_of(value: Any, place: str) -> str:
    """Return a cell's text, which is empty if it has no words. A list is one of sentences."""
    value = _unpack(value)
    if isinstance(value, list):
        text = " ".join(filter(None, (_plain(part, place) for part in value)))
    else:
        text = _plain(value, place)
    if len(text) > MAX_CHARACTERS:
        raise TetherError(f"{place}: a text is over the limit of {MAX_CHARACTERS:,} characters.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise TetherError(
            f"{place}: a character after {text[: error.start][-20:]!r} is broken, or in another "
            "encoding than the rest. Mend it, or save the file as UTF-8."
        ) from error
    return text if has_words(text) and text not in _FAILED_FORMULAS else ""


def label_of(value: Any, place: str) -> str:
    """Return an id or a name, as it would be shown."""
    return _plain(value, place).encode(errors="replace").decode()


def phrases_of(value: Any, place: str) -> list[str]:
    """Return the phrases to mention: the items of a list, or the parts of a typed one."""
    value = _unpack(value)
    parts = value if isinstance(value, list) else split_phrases(text_of(value, place))
    try:
        return checked_mentions(filter(None, (text_of([part], place) for part in parts)))
    except TetherError as error:
        raise TetherError(f"{place}: {error}") from error


def references_of(column: str, value: Any, lists: str | None, place: str) -> list[str]:
    """Return the summaries in a cell. `lists` says what a list of strings is, if the user has."""
    value = _unpack(value)
    if not isinstance(value, list):
        value = [value]
    elif len(value) > 1 and all(isinstance(item, str) for item in value):
        value = [value] if (lists or _usual_lists(column, place)) == "sentences" else value
    return [text for item in value if (text := text_of(_summary_in(item, place), place))]


def _usual_lists(column: str, place: str) -> str:
    if column_key(column) in _LISTS_OF_REFERENCES:
        return "references"
    if SUMMARY.candidates([column]):
        return "sentences"
    raise TetherError(
        f"{place}: {column!r} holds a list. Say whether it is one summary's `sentences` or several "
        "`references`, with --summary-lists, or data.summary_lists in params.yaml."
    )


def _summary_in(item: Any, place: str) -> Any:
    if not isinstance(item, dict):
        return item
    keys = SUMMARY.candidates(list(item)) or [key for key in item if column_key(key) == "text"]
    if not keys:
        raise TetherError(
            f"{place}: a reference has no summary, only {', '.join(map(repr, item))}."
        )
    return item[keys[0]]


def _unpack(value: Any) -> Any:
    """Return the list that was saved in a CSV cell as JSON, or as Python or NumPy print it."""
    if not (isinstance(value, str) and value.startswith(("['", '["', "[{")) and value[-1] == "]"):
        return value
    with suppress(ValueError, RecursionError):
        return json.loads(value)
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        if not _LITERAL.sub("", value).strip("[] \n"):  # NumPy's, which has no commas.
            return list(map(ast.literal_eval, _LITERAL.findall(value)))
        if isinstance(unpacked := ast.literal_eval(value), list):
            return unpacked
    return value


def _plain(value: Any, place: str) -> str:
    if is_blank(value):
        return ""
    if isinstance(value, list):  # The words of a sentence, or the sentences of a section.
        return " ".join(_plain(part, place) for part in value)
    if isinstance(value, dict | bytes):
        raise TetherError(f"{place}: a cell holds {value!r:.60}, which is not text.")
    if isinstance(value, float) and value.is_integer():  # A spreadsheet has no other numbers.
        value = int(value)
    return str(value).replace("\r\n", "\n").strip()
