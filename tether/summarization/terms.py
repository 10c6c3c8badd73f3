"""Terms: named functions from a batch of attempts to a number each.

Rewards and costs are the same kind of thing. One function scores samples in training, chooses
the checkpoint and fills the report.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tether.errors import TetherError
from tether.summarization.controls import Controls, Request
from tether.summarization.endings import broken_ends
from tether.summarization.metrics.rouge import rouge
from tether.summarization.words import count_words, words


@dataclass(frozen=True)
class Attempt:
    """A summary, with what it was written from and what was asked of it."""

    document: str
    references: Sequence[str]
    request: Request
    summary: str
    finished: bool = True


# The words at which a cost arises, counted from 0. One past the last is the summary's end.
Blame = Callable[[Attempt], list[int]]


@dataclass(frozen=True)
class Term:
    """A function with its description, and the range of the values that it can take.

    With `blame`, training charges a cost where it arises rather than to the whole summary.
    """

    function: Callable[[Sequence[Attempt], Controls], Sequence[float] | np.ndarray]
    description: str
    lowest: float = 0.0
    highest: float = 1.0
    blame: Blame | None = None


def mean_rouge(variants: tuple[str, ...], attempts: Sequence[Attempt], _: Controls) -> np.ndarray:
    """Return the mean of some ROUGE variants."""
    scores = rouge([a.summary for a in attempts], [a.references for a in attempts], variants)
    return np.mean(list(scores.values()), axis=0)


def length_bin_distance(attempts: Sequence[Attempt], controls: Controls) -> list[float]:
    """Return the bins between the written and the requested length, over the number of bins."""
    bins = controls.length_bin
    count = len(bins.ranges)
    return [bins.bins_off(attempt.request, attempt.summary) / count for attempt in attempts]


def _words_out_of_range(attempt: Attempt) -> list[int]:
    """Return the words too many or, if there are none, the end."""
    length, high = count_words(attempt.summary), attempt.request["words"][1]
    return [length] if high is None or length <= high else list(range(high, length))


def trigram_repeat_share(attempts: Sequence[Attempt], _: Controls) -> list[float]:
    """Return the share of each summary's trigrams that it has used before, in any case."""
    return [len(_repeating_words(a)) / max(1, count_words(a.summary) - 2) for a in attempts]


def _repeating_words(attempt: Attempt) -> list[int]:
    """Return each word that completes a trigram for a second or later time."""
    written = words(attempt.summary.casefold())
    trigrams = enumerate(zip(written, written[1:], written[2:], strict=False), start=2)
    first_use: dict[tuple[str, ...], int] = {}
    return [last for last, trigram in trigrams if first_use.setdefault(trigram, last) != last]


def bad_ending(attempts: Sequence[Attempt], _: Controls) -> list[float]:
    """Return 1 for each summary that is cut off, empty, or has a sentence that stops short."""
    return [float(bool(_bad_endings(attempt))) for attempt in attempts]


def _bad_endings(attempt: Attempt) -> list[int]:
    places = broken_ends(attempt.summary, attempt.references, attempt.document)
    return places if attempt.finished else [*places, count_words(attempt.summary)]


TERMS = {
    "rouge_1": Term(partial(mean_rouge, ("rouge1",)), "ROUGE-1"),
    "rouge_2": Term(partial(mean_rouge, ("rouge2",)), "ROUGE-2"),
    "rouge_l": Term(partial(mean_rouge, ("rougeL",)), "ROUGE-L"),
    "rouge_lsum": Term(partial(mean_rouge, ("rougeLsum",)), "ROUGE-Lsum"),
    "rouge_mean": Term(
        partial(mean_rouge, ("rouge1", "rouge2", "rougeL")), "Mean of ROUGE-1, -2 and -L"
    ),
    "length_bin_distance": Term(
        length_bin_distance,
        "Bins away from the requested length, over the number of bins",
        blame=_words_out_of_range,
    ),
    "trigram_repeat_share": Term(
        trigram_repeat_share, "Share of trigrams that are repeats", blame=_repeating_words
    ),
    "bad_ending": Term(
        bad_ending,
        "Share of summaries that are unfinished or end broken",
        blame=_bad_endings,
    ),
}


def measure(
    names: Iterable[str], attempts: Sequence[Attempt], controls: Controls
) -> dict[str, np.ndarray]:
    """Compute each named term once."""
    return {
        name: np.asarray(TERMS[name].function(attempts, controls), dtype=float)
        for name in dict.fromkeys(names)
    }


def check_objective(reward: Mapping[str, float], constraints: Mapping[str, float]) -> None:
    """Refuse terms that do not exist, and limits that could never hold or never fail."""
    for section, names in (("reward", reward), ("constraints", constraints)):
        for name in names:
            if name not in TERMS:
                raise TetherError(f"rl.{section}.{name}: no such term. Use {', '.join(TERMS)}.")
    for name, limit in constraints.items():
        term = TERMS[name]
        if not term.lowest <= limit <= term.highest:
            raise TetherError(
                f"rl.constraints.{name}: a limit of {limit:g} is impossible, as this term runs "
                f"from {term.lowest:g} to {term.highest:g}."
            )
