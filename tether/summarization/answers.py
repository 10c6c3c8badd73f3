"""The lines of results/summaries and results/scores."""

from pydantic import BaseModel

from tether.summarization.requests import Request

# The metrics that are no shares.
IN_WORDS = ("length_error",)


class Answer(BaseModel):
    """A system's summary for one request."""

    id: str
    request: Request
    summary: str
    references: list[str]
    finished: bool
    error: str = ""


class Scores(BaseModel):
    """An answer's length, its metrics and its constrained terms."""

    id: str
    # Counts the distinct documents of the test set, as requests on one are not independent.
    document: int
    words: int
    # None where a measure does not apply.
    metrics: dict[str, float | None]
    terms: dict[str, float | None]
