"""From what a user asks of a loaded model to a request, with a word on what it never learned."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from tether.errors import TetherError
from tether.summarization.controls import Controls
from tether.summarization.mentions import checked_mentions
from tether.summarization.ranges import describe_range, is_within, parse_range
from tether.summarization.requests import Request

_ENFORCED = "The search still keeps to it, but may find poor summaries or none."


@dataclass(frozen=True)
class Desk:
    """Takes requests for the model of this name."""

    name: str
    controls: Controls | None

    def request(self, wishes: Mapping[str, Any]) -> Request:
        """Check `words`, `mention`, `no_new_numbers` and bins. The spec fills in for a None."""
        if not isinstance(wishes, Mapping):
            raise TetherError(f"A request is a dict such as {{'words': 40}}, not {wishes!r:.40}.")
        given = {key: value for key, value in wishes.items() if value is not None}
        spec = self.controls and self.controls.spec
        request: Request = {}
        if (words := given.pop("words", spec and spec.words)) is not None:
            request["words"] = self._words(words)
        always = spec.mention if spec and isinstance(spec.mention, list) else []
        if spec and spec.column and "mention" not in given:
            warn(
                f"{self.name} was trained to mention the column {spec.column}, which is not given."
            )
        if phrases := self._phrases(given.pop("mention", ()), always):
            request["mention"] = phrases
        if given.pop("no_new_numbers", spec and spec.no_new_numbers):
            request["no_new_numbers"] = True
        return request | dict(self._bin(name, index) for name, index in given.items())

    def _words(self, words: Any) -> list[int | None]:
        asked = parse_range(words)
        if not (self.controls and (lengths := self.controls.length_bin)):
            warn(f"{self.name} was not trained to follow a length. {_ENFORCED}")
            return list(asked)
        trained = (self.controls.spec and self.controls.spec.words) or lengths.seen
        if not is_within(lengths.aim({"words": asked}), trained):
            warn(
                f"{self.name} was trained for {describe_range(trained)} words, not "
                f"{describe_range(asked)}. {_ENFORCED}"
            )
        return list(asked)

    def _phrases(self, given: Any, always: list[str]) -> list[str]:
        is_one = isinstance(given, str) or not isinstance(given, Iterable)
        phrases = checked_mentions([*always, *([given] if is_one else given)])
        if phrases and not (self.controls and self.controls.mentions):
            warn(f"{self.name} was not trained to mention a given phrase. {_ENFORCED}")
        return phrases

    def _bin(self, name: str, index: Any) -> tuple[str, int]:
        known = self.controls.bins if self.controls else {}
        if (key := name if name in known else f"{name}_bin") not in known:
            others = f"It has {', '.join(known)}." if known else "It has no numbered bins."
            raise TetherError(f"{self.name} was not trained with the control {name!r}. {others}")
        if not isinstance(index, Integral) or not 0 <= int(index) < known[key].count:
            bins = ", ".join(f"{n} ({label})" for n, label in enumerate(known[key].labels))
            raise TetherError(f"{key} has the bins {bins}, and no bin {index!r:.40}.")
        return key, int(index)


def warn(message: str) -> None:
    """Show a message. Python does so once for each."""
    warnings.warn(message, stacklevel=2)
