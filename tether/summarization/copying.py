"""How much of a summary is copied. Labels, costs and reports all use the whole document."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from itertools import pairwise
from statistics import fmean

from rapidfuzz.distance import LCSseq

from tether.summarization.sentences import sentences
from tether.summarization.words import STOP_WORDS, words

MOST_SOURCES = 3
_FEWEST_MATCHES = 2
_FEWEST_WORDS_LEFT = 3


def fragments(document: str, summary: str) -> list[range]:
    """Return the longest runs of words, taken from the left, that are copied."""
    source, run = _spaced(document), ""
    found: list[range] = []
    for place, word in enumerate(_folded_words(summary)):
        if run and (run := f"{run}{word} ") in source:
            found[-1] = range(found[-1].start, place + 1)
        elif (run := f" {word} ") in source:
            found.append(range(place, place + 1))
        else:
            run = ""
    return found


def density(document: str, summary: str) -> float:
    """Return the mean length of the fragment that a word is in (Grusky et al., 2018)."""
    squares = sum(len(run) ** 2 for run in fragments(document, summary))
    return squares / max(1, len(_folded_words(summary)))


def novel_share(
    document: str, summary: str, n: int, distinct: bool = False, empty: float = 0.0
) -> float:
    """Return the share of a summary's n-grams that the document lacks."""
    written, source = _folded_words(summary), _spaced(document)
    grams = [" ".join(written[start : start + n]) for start in range(len(written) - n + 1)]
    counted = set(grams) if distinct else grams
    return fmean(f" {gram} " not in source for gram in counted) if grams else empty


def fusion(document: str, summary: str) -> float:
    """Return the mean number of the document's sentences that one of the summary's draws on."""
    written = [stems for sentence in sentences(summary) if (stems := _stems(sentence))]
    sources = _stemmed_sentences(document)
    return fmean(_count_sources(stems, sources) for stems in written) if written else 0.0


# By the name of its control: the measure, and the words that it needs.
MEASURES: dict[str, tuple[Callable[[str, str], float], int]] = {
    "novel_bigram_bin": (partial(novel_share, n=2), 2),
    "novel_trigram_bin": (partial(novel_share, n=3), 3),
    "density_bin": (density, 1),
    "fusion_bin": (fusion, 1),
}
# How a measure moves when one more word is copied. Fusion has no such answer.
EFFECT_OF_COPYING = {"novel_bigram_bin": -1, "novel_trigram_bin": -1, "density_bin": 1}


def _count_sources(sentence: Sequence[str], sources: Sequence[Sequence[str]]) -> int:
    """Take the best source and strike out its words, for as long as one fits."""
    left, count = list(sentence), 0
    while sources and count < MOST_SOURCES:
        best = set(max(sources, key=partial(_recall, left)))
        if len(best.intersection(left) - STOP_WORDS) < _FEWEST_MATCHES:
            break
        left, count = [word for word in left if word not in best], count + 1
        if len(left) < _FEWEST_WORDS_LEFT:
            break
    return count or MOST_SOURCES


def _recall(sentence: Sequence[str], source: Sequence[str]) -> float:
    """Add up the ROUGE-1 (without stop words), ROUGE-2 and ROUGE-L recall of a sentence."""
    content = Counter(word for word in sentence if word not in STOP_WORDS)
    pairs = Counter(pairwise(sentence))
    return (
        (content & Counter(source)).total() / max(1, content.total())
        + (pairs & Counter(pairwise(source))).total() / max(1, pairs.total())
        + LCSseq.similarity(sentence, source) / len(sentence)
    )


@lru_cache(maxsize=64)
def _folded_words(text: str) -> list[str]:
    return words(text.casefold())


@lru_cache(maxsize=1024)
def _spaced(document: str) -> str:
    return f" {' '.join(words(document.casefold()))} "


@lru_cache(maxsize=256)
def _stemmed_sentences(document: str) -> list[list[str]]:
    return list(map(_stems, sentences(document)))


def _stems(sentence: str) -> list[str]:
    return [w if w in STOP_WORDS else _stemmer()(w) for w in words(sentence.casefold())]


@cache
def _stemmer() -> Callable[[str], str]:
    from nltk.stem import PorterStemmer  # Slow to import, and only fusion needs it.

    return lru_cache(maxsize=100_000)(PorterStemmer().stem)
