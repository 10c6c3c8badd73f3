"""Following a measure of copying while a summary is written."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tether.summarization.bins import QUANTILES, Bins
from tether.summarization.codec import Codec
from tether.summarization.copying import MEASURES
from tether.summarization.examples import Query
from tether.summarization.words import count_words

MOST_FOLLOWING = 8


class Brief(NamedTuple):
    """What a meter needs to know of a query."""

    document: str
    context: str
    source: str  # A character for each id, so that runs of ids can be searched for.
    aim: float


class Reading(NamedTuple):
    """Values are quantiles of the references, so that one scale serves every measure."""

    aimed: float
    reached: float  # If the rest of a usual summary were on the aim.
    run: int  # The tokens of the run that is being copied.
    following: list[int]  # The tokens that would go on with it.


@dataclass(frozen=True)
class Meter:
    """The meter of one control."""

    name: str
    bins: Bins
    usual_length: int
    codec: Codec

    def brief(self, query: Query) -> Brief:
        """Aim at the known value, or else at the median reference of the bin."""
        usual = self.bins.aim(query.request.get(self.name, self.bins.count // 2))
        aim = query.request.get("aims", {}).get(self.name, usual)
        return Brief(query.document, query.context, "".join(map(chr, query.source.tolist())), aim)

    def read(self, brief: Brief, written: tuple[int, ...]) -> Reading:
        """Read one row."""
        value, length, run, following = _read(self.codec, self.name, brief, written)
        projected = brief.aim + (value - brief.aim) * min(1, length / self.usual_length)
        aimed, reached = np.interp([brief.aim, projected], self.bins.quantiles, QUANTILES)
        return Reading(aimed, reached, run, following)


@lru_cache(maxsize=16_384)
def _read(
    codec: Codec, name: str, brief: Brief, written: tuple[int, ...]
) -> tuple[float, int, int, list[int]]:
    text, tail, run = codec.decode(written, brief.context), "".join(map(chr, written)), 0
    while run < len(tail) and tail[-run - 1 :] in brief.source:
        run += 1
    rests = brief.source.split(tail[-run:], MOST_FOLLOWING)[1:] if run else []
    following = [ord(rest[0]) for rest in rests if rest]
    return MEASURES[name][0](brief.document, text), count_words(text), run, following
