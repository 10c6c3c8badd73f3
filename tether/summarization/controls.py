"""Controls: what a model can be asked for, and when a summary satisfies a request.

labels.py fits them and takes requests from references. How the model sees a request is the
matter of each control's signal, in signals/.
"""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field

from tether.summarization.bins import Bins, LengthBins
from tether.summarization.control_settings import Spec
from tether.summarization.copying import MEASURES
from tether.summarization.mentions import distinct, is_mentioned, keywords
from tether.summarization.numerals import new_numbers
from tether.summarization.ranges import is_within
from tether.summarization.requests import Request, context_of
from tether.summarization.words import count_words

EXACT_ONE_IN = 4


class Mentions(BaseModel):
    """The control of phrases to mention, be they entities or keywords."""

    signal: Literal["checklist", "prefix"] = "checklist"
    are_entities: bool = False
    column: str | None = None


class Controls(BaseModel):
    """The fitted controls of one model. A request holds the keys of them all."""

    length_bin: LengthBins | None = None
    bins: dict[str, Bins] = Field(default={})
    mentions: Mentions | None = None
    echo: bool = False
    # Of the references: their median length, and whether most end in a stop, as titles do not.
    usual_length: int = 40
    full_stops: bool = True
    spec: Spec | None = None

    def under(self, spec: Spec | None) -> Self:
        """Return the same controls, asking for the user's spec if there is one."""
        return self.model_copy(update={"spec": spec})

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read what `save` wrote."""
        return cls.model_validate_json(path.read_bytes())

    def save(self, path: Path) -> None:
        """Write the controls as JSON."""
        path.write_text(self.model_dump_json() + "\n", encoding="utf-8")

    def with_spec(self, request: Request) -> Request:
        """Return a record's own request, with what the spec asks of every summary."""
        if not (spec := self.spec):
            return request
        asked = dict(request)
        if spec.words:
            asked["words"] = list(spec.words)
        if isinstance(spec.mention, list):
            is_own = self.mentions and (self.mentions.column or self.mentions.are_entities)
            asked["mention"] = distinct([*spec.mention, *(asked["mention"] if is_own else ())])
        return asked | ({"no_new_numbers": True} if spec.no_new_numbers else {})

    def exact_request(self, request: Request, document: str, target: str) -> Request:
        """Return a request that a training target answers, cut as it may be."""
        exact = {name: request[name] for name in self.bins}
        aims = {name: MEASURES[name][0](document, target) for name in self.bins if name in MEASURES}
        exact |= {name: self.bins[name].index(value) for name, value in aims.items()}
        if lengths := self.length_bin:
            # Some ask for their very length, as users may, and as no bin would teach.
            length, is_exact = count_words(target), len(document) % EXACT_ONE_IN == 0
            exact["words"] = [length] * 2 if is_exact else list(lengths.range_for(length))
        if self.mentions:
            kept = [phrase for phrase in request["mention"] if is_mentioned(phrase, target)]
            # References may ignore a column's phrases, and must still teach how to follow one.
            is_enough = kept or self.mentions.are_entities or not request["mention"]
            exact["mention"] = kept if is_enough else keywords(document, target)
        return exact | {"aims": aims}

    @property
    def choices(self) -> dict[str, list[Request]]:
        """For each control with bins, the part of a request that asks for each of them."""
        found: dict[str, list[Request]] = {}
        if (lengths := self.length_bin) and not lengths.is_exact:
            found["length_bin"] = [{"words": list(words)} for words in lengths.ranges]
        return found | {
            name: [{name: index} for index in range(bins.count)] for name, bins in self.bins.items()
        }

    def bins_off(self, name: str, request: Request, document: str, summary: str) -> int:
        """Return how many bins of copying lie between a summary and its request."""
        (measure, fewest_words), bins = MEASURES[name], self.bins[name]
        if count_words(summary) < fewest_words:
            return bins.count
        return int(abs(bins.index(measure(document, summary)) - request[name]))

    def satisfied(self, request: Request, document: str, summary: str) -> bool:
        """Say whether a summary does all that was asked, custom controls aside."""
        copying = (name for name in self.bins if name in request and name in MEASURES)
        return (
            is_within(count_words(summary), request.get("words", (1, None)))
            and all(is_mentioned(phrase, summary) for phrase in request.get("mention", ()))
            and not (
                request.get("no_new_numbers")
                and new_numbers(summary, context_of(document, request))
            )
            and not any(self.bins_off(name, request, document, summary) for name in copying)
        )
