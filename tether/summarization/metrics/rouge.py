"""Stemmed ROUGE F1: rouge-score's values on English, and meaningful ones in any script.

rouge-score keeps only a-z and 0-9, so it scores Russian or Chinese 0. Pairs that lose much of
their text that way are tokenized on Unicode letters instead.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
import regex
from rouge_score_rs.rouge_scorer import RougeScorer

from tether.summarization.sentences import sentences
from tether.summarization.words import UNSPACED_LETTER

VARIANTS = ("rouge1", "rouge2", "rougeL", "rougeLsum")
SIGNATURE = "F1|stemmer:porter|sentences:punkt|references:max|mean:plain"

# English with a "café" in it stays under this share of letters that are not ASCII.
_MAX_FOREIGN_SHARE = 0.1
_TOKEN = regex.compile(
    rf"{UNSPACED_LETTER}\p{{Mark}}*|[[\p{{Letter}}\p{{Number}}\p{{Mark}}]--{UNSPACED_LETTER}]+",
    regex.VERSION1,
)


def rouge(
    candidates: Sequence[str],
    references: Sequence[Sequence[str]],
    variants: tuple[str, ...] = VARIANTS,
    stem: bool = True,
) -> dict[str, np.ndarray]:
    """Score each candidate, on 0 to 1, by the best of its references."""
    scores = np.zeros((len(candidates), len(variants)))
    prepare = cache(_sentence_per_line) if "rougeLsum" in variants else str
    pairs: dict[bool, list[tuple[int, str, str]]] = defaultdict(list)
    for row, (candidate, alternatives) in enumerate(zip(candidates, references, strict=True)):
        english = all(map(_reads_as_english, (candidate, *alternatives)))
        pairs[english] += [(row, prepare(other), prepare(candidate)) for other in alternatives]
    for english, some in pairs.items():
        rows, gold, written = zip(*some, strict=True)
        found = _scorer(variants, english, stem).score_batch(gold, written)
        np.maximum.at(scores, list(rows), [[one[v].fmeasure for v in variants] for one in found])
    return dict(zip(variants, scores.T, strict=True))


class _UnicodeTokenizer:
    def __init__(self, stem: bool) -> None:
        from nltk.stem import PorterStemmer  # Slow to import, and English does without.

        self._stem = lru_cache(maxsize=100_000)(PorterStemmer().stem) if stem else str

    def tokenize(self, text: str) -> list[str]:
        tokens = _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold())
        return [self._stem(t) if t.isascii() and len(t) > 3 else t for t in tokens]


@cache
def _scorer(variants: tuple[str, ...], english: bool, stem: bool) -> RougeScorer:
    tokenizer = None if english else _UnicodeTokenizer(stem)
    return RougeScorer(list(variants), use_stemmer=stem, tokenizer=tokenizer)


def _reads_as_english(text: str) -> bool:
    if text.isascii():
        return True
    letters = "".join(_TOKEN.findall(text))
    return sum(not letter.isascii() for letter in letters) <= _MAX_FOREIGN_SHARE * len(letters)


def _sentence_per_line(text: str) -> str:
    return "\n".join(sentences(text))
