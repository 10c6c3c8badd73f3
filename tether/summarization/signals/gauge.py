"""The signal of a bin of copying: how the text so far compares with what was asked."""

from bisect import bisect_left

from tether.summarization.examples import Query
from tether.summarization.model.vocabulary import Vocabulary
from tether.summarization.signals.meter import Brief, Meter
from tether.summarization.signals.pointing import Cue, PointingSignal

AIMS = (0.1, 0.25, 0.4, 0.6, 0.75, 0.9)
GAPS = (-0.3, -0.18, -0.1, -0.05, -0.015, 0.015, 0.05, 0.1, 0.18, 0.3)
RUNS = (1, 2, 3, 4, 6, 9, 14)

_AIMS, _GAPS, _RUNS = (len(edges) + 1 for edges in (AIMS, GAPS, RUNS))
_ON_AIM = _GAPS // 2
# The rows of the table of boosts. All but the first begin a block.
_INSIDE_A_WORD, _BY_GAP = 0, 1
_BY_AIM = _BY_GAP + _GAPS
_BY_AIM_AND_RUN = _BY_AIM + _AIMS
_BOOSTS = _BY_AIM_AND_RUN + _AIMS * _RUNS


class Gauge(PointingSignal):
    """Shows the aim, and points at the tokens that would go on copying."""

    def __init__(self, meter: Meter, words: Vocabulary, size: int) -> None:
        super().__init__(_AIMS, _BOOSTS, size)
        self.meter = meter
        self.opens_word = words.opens_word

    def brief(self, query: Query) -> Brief:
        """Return what the meter needs."""
        return self.meter.brief(query)

    def cue(self, brief: Brief, written: tuple[int, ...]) -> Cue:
        """Turn the meter's reading into features."""
        aimed, reached, run, following = self.meter.read(brief, written)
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
