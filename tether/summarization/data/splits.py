"""Sharing documents out among training, validation and test."""

import re
import unicodedata
from collections.abc import Collection
from hashlib import sha256

from tether.summarization.settings import SplitSettings
from tether.summarization.words import letters_and_digits

_NAMES = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev", "development", "eval"),
    "test": ("test", "testing"),
}


def split_named_in(name: str) -> str | None:
    """Return "validation" for "dialogsum.dev.jsonl". A name with no split, or two, gives None."""
    words = set(re.findall(r"[^\W\d_]+", name.casefold()))
    found = [split for split, names in _NAMES.items() if words.intersection(names)]
    return found[0] if len(found) == 1 else None


def fingerprint(document: str) -> bytes:
    """Hash a document, such that letter case, spacing and punctuation make no difference."""
    return sha256(letters_and_digits(unicodedata.normalize("NFKC", document).casefold())).digest()


def draw_split(document: bytes, settings: SplitSettings, given: Collection[str]) -> str:
    """Choose a split by a fingerprint alone. Splits that the data gives get no more."""
    digest = sha256(f"{settings.seed}:".encode() + document).digest()
    draw = int.from_bytes(digest[:8]) / 2**64
    # Each takes from its own end, so that a new share for one leaves the other as it is.
    if draw < settings.test and "test" not in given:
        return "test"
    if draw >= 1 - settings.validation and "validation" not in given:
        return "validation"
    return "train"
