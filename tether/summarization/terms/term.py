"""What a term is, and what it is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tether.summarization.requests import Request, context_of


@dataclass(frozen=True)
class Attempt:
    """A summary, with what it was written from and what was asked of it."""

    document: str
    references: Sequence[str]
    request: Request
    summary: str
    finished: bool = True
    # Its log-probability per token, less that under the warm start. Only RL knows it.
    drift: float = float("nan")

    @property
    def reference(self) -> str:
        """The first reference, from which the request comes."""
        return self.references[0]

    @property
    def mentions(self) -> Sequence[str]:
        """The phrases that the summary was asked to mention."""
        return self.request.get("mention", ())

    @property
    def context(self) -> str:
        """The text that the summary may draw on."""
        return context_of(self.document, self.request)


Attempts = Sequence[Attempt]
# Returns the words at which a cost arises, counted from 0. One past the last is the summary's end.
Blame = Callable[..., list[int]]


@dataclass(frozen=True)
class Term:
    """A function with its options, its description and the range of its values.

    A value of NaN means that the term does not apply. A function gets the fitted controls if it
    has a parameter `controls`. With `blame`, training charges a cost where it arises.
    """

    function: Callable[..., Any]
    description: str
    options: Mapping[str, Any] = field(default_factory=dict)
    lowest: float = 0.0
    highest: float = 1.0
    blame: Blame | None = None
    # The key that requests must have.
    needs: str | None = None
