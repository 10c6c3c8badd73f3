"""Terms of a summary's form: its length, its bins, its repetition and its ending."""

from typing import Literal

import numpy as np
from pydantic import PositiveInt

from tether.summarization import copying
from tether.summarization.bins import nearest_length
from tether.summarization.controls import Controls
from tether.summarization.endings import broken_ends
from tether.summarization.terms.term import Attempt, Attempts
from tether.summarization.words import count_words, words

Scale = Literal["distance", "steps", "miss", "hit"]


def scaled(steps: np.ndarray, bins: int, scale: Scale) -> np.ndarray:
    """Express the bins between summaries and their requests."""
    forms = {"distance": steps / bins, "steps": steps, "miss": steps > 0, "hit": steps == 0}
    return forms[scale]


def bins_off(attempts: Attempts, controls: Controls, *, control: str, scale: Scale) -> np.ndarray:
    """Return how far each summary lies from the bin that was asked for."""
    if control == "length_bin" and (lengths := controls.length_bin):
        steps = [lengths.bins_off(attempt.request, attempt.summary) for attempt in attempts]
        return scaled(np.array(steps), len(lengths.ranges), scale)
    steps = [controls.bins_off(control, a.request, a.document, a.summary) for a in attempts]
    return scaled(np.array(steps), controls.bins[control].count, scale)


def length_error(attempts: Attempts, *, relative: bool) -> np.ndarray:
    """Return the words between each summary's length and the nearest one that was asked for."""
    lengths = [count_words(attempt.summary) for attempt in attempts]
    nearest = np.array(list(map(nearest_length, (a.request for a in attempts), lengths)))
    return abs(nearest - lengths) / (nearest.clip(min=1) if relative else 1)


def words_out_of_range(attempt: Attempt, **_: object) -> list[int]:
    """Return the words too many or, if there are none, the end."""
    length, high = count_words(attempt.summary), attempt.request["words"][1]
    return [length] if high is None or length <= high else list(range(high, length))


def length(attempts: Attempts) -> list[int]:
    """Count each summary's words."""
    return [count_words(attempt.summary) for attempt in attempts]


def too_short(attempts: Attempts, *, words: PositiveInt = 10) -> list[bool]:
    """Say which summaries have fewer words than this."""
    return [count < words for count in length(attempts)]


def repeats(attempts: Attempts, *, n: PositiveInt, share: bool, empty: float = 0.0) -> list[float]:
    """Return the share of each summary's n-grams that it has used before, or whether any is."""

    def of(attempt: Attempt) -> float:
        grams, repeated = count_words(attempt.summary) - n + 1, repeating_words(attempt, n=n)
        return empty if grams < 1 else len(repeated) / grams if share else bool(repeated)

    return list(map(of, attempts))


def repeating_words(attempt: Attempt, n: int, **_: object) -> list[int]:
    """Return each word that completes an n-gram for a second or later time, in any letter case."""
    written = words(attempt.summary.casefold())
    grams = ((last, tuple(written[last - n + 1 : last + 1])) for last in range(n - 1, len(written)))
    first_use: dict[tuple[str, ...], int] = {}
    return [last for last, gram in grams if first_use.setdefault(gram, last) != last]


def bad_ending(attempts: Attempts) -> list[bool]:
    """Say which summaries are cut off, are empty, or have a sentence that stops short."""
    return [bool(bad_endings(attempt)) for attempt in attempts]


def bad_endings(attempt: Attempt) -> list[int]:
    """Return the place of each such end."""
    places = broken_ends(attempt.summary, attempt.references, attempt.document)
    return places if attempt.finished else [*places, count_words(attempt.summary)]


def novel_ngrams(
    attempts: Attempts, *, n: PositiveInt, distinct: bool = True, empty: float = 0.0
) -> list[float]:
    """Return the share of each summary's n-grams that its document lacks."""
    return [copying.novel_share(a.document, a.summary, n, distinct, empty) for a in attempts]


def density(attempts: Attempts) -> list[float]:
    """Return each summary's fragment density."""
    return [copying.density(attempt.document, attempt.summary) for attempt in attempts]


def fusion(attempts: Attempts) -> list[float]:
    """Return the source sentences per sentence of each summary."""
    return [copying.fusion(attempt.document, attempt.summary) for attempt in attempts]


def drift(attempts: Attempts) -> list[float]:
    """Return what RL has measured of each summary's distance from the warm start."""
    return [attempt.drift for attempt in attempts]
