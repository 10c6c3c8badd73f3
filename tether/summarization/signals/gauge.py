"""The signal of a bin of copying: how the text so far compares with what was asked."""

from bisect import bisect_left
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tether.summarization.bins import QUANTILES, Bins
from tether.summarization.codec import Codec
from tether.summarization.copying import MEASURES
from tether.summarization.examples import Query
from tether.summarization.model.vocabulary import Vocabulary
from tether.summarization.signals.pointing import Cue, PointingSignal
from tether.summarization.words import count_words

# Values are compared as quantiles of the references, so one set of edges serves every measure.
AIMS = (0.1, 0.25, 0.4, 0.6, 0.75, 0.9)
GAPS = (-0.3, -0.18, -0.1, -0.05, -0.015, 0.015, 0.05, 0.1, 0.18, 0.3)
RUNS = (1, 2, 3, 4, 6, 9, 14)
MOST_POINTED = 8

_AIMS, _GAPS, _RUNS = (len(edges) + 1 for edges in (AIMS, GAPS, RUNS))
_ON_AIM = _GAPS // 2
# The rows of the table of boosts. All but the first begin a block.
_INSIDE_A_WORD, _BY_GAP = 0, 1
_BY_AIM = _BY_GAP + _GAPS
_BY_AIM_AND_RUN = _BY_AIM + _AIMS
_BOOSTS = _BY_AIM_AND_RUN + _AIMS * _RUNS


class _Brief(NamedTuple):
    document: str
    context: str
    source: str  # A character for each id, so that runs of ids can be searched for.
    aim: float


class Gauge(PointingSignal):
    """Shows the aim and the gap to it, and points at the tokens that would go on copying."""

    def __init__(
        self, name: str, bins: Bins, usual_length: int, codec: Codec, words: Vocabulary, size: int
    ) -> None:
        super().__init__(_AIMS, _BOOSTS, size)
        self.name = name
        self.bins = bins
        self.usual_length = usual_length
        self.codec = codec
        self.opens_word = [piece[:1].isspace() for piece in words.pieces]

    def brief(self, query: Query) -> _Brief:
        """Aim at the known value, or else at the median reference of the bin."""
        usual = self.bins.aim(query.request.get(self.name, self.bins.count // 2))
        aim = query.request.get("aims", {}).get(self.name, usual)
        source = "".join(map(chr, query.source.tolist()))
        return _Brief(query.document, query.context, source, aim)

    def cue(self, brief: _Brief, written: tuple[int, ...]) -> Cue:
        """Project the final value, as if the rest of a usual summary were on the aim."""
        value, length, run, following = _read(self.codec, self.name, brief, written)
        projected = brief.aim + (value - brief.aim) * min(1, length / self.usual_length)
        aimed, reached = np.interp([brief.aim, projected], self.bins.quantiles, QUANTILES)
        aim, gap = bisect_left(AIMS, aimed), bisect_left(GAPS, reached - aimed)
        # Each step of the gap adds its own boost to those of the smaller steps. So the pull back
        # grows with the gap, and the noisy gradients of RL find it in a few dozen steps.
        steps = range(min(gap, _ON_AIM), max(gap, _ON_AIM) + 1)
        copying = (
            *(_BY_GAP + step for step in steps),
            _BY_AIM + aim,
            _BY_AIM_AND_RUN + aim * _RUNS + bisect_left(RUNS, run),
        )
        pointed = {t: copying if self.opens_word[t] else (_INSIDE_A_WORD,) for t in following}
        return Cue((aim,), pointed)


@lru_cache(maxsize=16_384)
def _read(
    codec: Codec, name: str, brief: _Brief, written: tuple[int, ...]
) -> tuple[float, int, int, list[int]]:
    """Return the measure, the words, the tokens of the last copied run, and what follows it."""
    text, tail, run = codec.decode(written, brief.context), "".join(map(chr, written)), 0
    while run < len(tail) and tail[-run - 1 :] in brief.source:
        run += 1
    rests = brief.source.split(tail[-run:], MOST_POINTED)[1:] if run else []
    following = [ord(rest[0]) for rest in rests if rest]
    return MEASURES[name][0](brief.document, text), count_words(text), run, following
