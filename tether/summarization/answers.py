"""The lines of results/summaries and results/scores."""

from pydantic import BaseModel

from tether.summarization.controls import Request


class Answer(BaseModel):
    """A system's summary for one request."""

    id: str
    request: Request
    summary: str
    references: list[str]
    finished: bool
    error: str = ""


class Scores(BaseModel):
    """An answer's length, its metrics and its constrained terms, on 0 to 1."""

    id: str
    words: int
    metrics: dict[str, float]
    terms: dict[str, float]
