"""Summaries from a model folder or a hub model, by the engine that the pipeline runs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched, repeat
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError

from tether.errors import TetherError, UnmetRequestError, check_is_list, explain
from tether.runtime import prepare_device
from tether.summarization.asking import Desk, warn
from tether.summarization.data.cells import text_of
from tether.summarization.examples import Query
from tether.summarization.generation.strict import write_strictly
from tether.summarization.generation.writing import Output, write_summaries
from tether.summarization.losses import Losses
from tether.summarization.mentions import is_mentioned
from tether.summarization.model.encoder import Encodings
from tether.summarization.model.policy import Policy
from tether.summarization.model.storage import load_policy
from tether.summarization.ranges import tokens_for
from tether.summarization.requests import Request
from tether.summarization.settings import (
    MAX_BEAM_SIZE,
    MAX_SUMMARY_TOKENS,
    PRECISIONS,
    DecodeSettings,
)
from tether.summarization.windows import Fitted

# Documents are sorted by length within a chunk, and no more than one chunk is held.
DOCUMENTS_PER_CHUNK = 512
# One document may well have a few foreign names.
UNREADABLE_SHARE = 0.1


class Summarizer:
    """Writes summaries that keep to what is asked of them."""

    def __init__(self, model: Policy, name: str) -> None:
        self._model = model
        self._name = name
        self._desk = Desk(name, model.controls)
        self._windows = model.fitter(long_documents="select")

    @classmethod
    def load(cls, model: str | Path, precision: str = "auto") -> Self:
        """Load a folder such as results/models/rl, or a summarizer from the hub."""
        if precision not in PRECISIONS:
            raise TetherError(f"precision must be {', '.join(PRECISIONS)}, not {precision!r:.40}.")
        policy = load_policy(model).to(prepare_device(precision))
        policy.precision = precision
        policy.finalize()
        return cls(policy, str(model))

    @property
    def mention_column(self) -> str | None:
        """The column from which training took the phrases to mention."""
        mentions = self._model.controls and self._model.controls.mentions
        return mentions.column if mentions else None

    def summarize(
        self,
        documents: Iterable[str],
        words: Any = None,
        mention: Sequence[str] | Sequence[Sequence[str]] | None = None,
        beam_size: int = 5,
        max_tokens: int | None = None,
        *,
        no_new_numbers: bool | None = None,
        bins: Mapping[str, int] | None = None,
        **search: Any,
    ) -> list[str]:
        """Return a summary of each document, in their order.

        Each keeps to `words`, `mention` (phrases, or a list of them for each document), `bins`
        and `no_new_numbers`, or else to the model's spec. If any cannot, `UnmetRequestError`
        holds the others. `search` takes the other keys of `decode` in params.yaml.
        """
        check_is_list("documents", documents)
        if not isinstance(bins, Mapping | None):
            raise TetherError(f"Pass bins as a dict such as {{'density': 2}}, not {bins!r:.40}.")
        shared = {"words": words, "no_new_numbers": no_new_numbers, **(bins or {})}
        phrases: Iterable[Any] = repeat(mention)
        if mention is not None and not isinstance(mention, str):
            check_is_list("phrases to mention", mention)
            given, documents = list(mention), list(documents)
            is_shared = all(isinstance(item, str) for item in given)
            phrases = repeat(given) if is_shared else given
            if not is_shared and len(given) != len(documents):
                raise TetherError(
                    f"`mention` has {len(given):,} lists for {len(documents):,} documents."
                )
        pairs = zip(documents, ({**shared, "mention": own} for own in phrases), strict=False)
        outputs = list(self.stream(pairs, beam_size, max_tokens, **search))
        if problems := {index: o.problem for index, o in enumerate(outputs) if o.problem}:
            raise UnmetRequestError([None if o.problem else o.text for o in outputs], problems)
        return [output.text for output in outputs]

    def stream(
        self,
        requests: Iterable[tuple[str, Mapping[str, Any]]],
        beam_size: int = 5,
        max_tokens: int | None = None,
        **search: Any,
    ) -> Iterator[Output]:
        """Yield an output for each pair of a document and its request, in bounded memory."""
        _check_count("beam_size", beam_size, MAX_BEAM_SIZE)
        if max_tokens is not None:
            _check_count("max_tokens", max_tokens, self._most_tokens)
        if (advised := self._model.advice.length_penalty) is not None:
            search.setdefault("length_penalty", advised)
        try:
            settings = DecodeSettings(beam_size=beam_size, **search)
        except ValidationError as error:
            raise TetherError(f"{explain(error)}.") from error
        return self._stream(enumerate(requests, start=1), settings, max_tokens)

    def _stream(
        self,
        numbered: Iterator[tuple[int, tuple[str, Mapping[str, Any]]]],
        settings: DecodeSettings,
        max_tokens: int | None,
    ) -> Iterator[Output]:
        for chunk in batched(numbered, DOCUMENTS_PER_CHUNK):
            documents = [_text(document, number) for number, (document, _) in chunk]
            requests = [self._desk.request(wishes) for _, (_, wishes) in chunk]
            yield from self._answer(documents, requests, settings, max_tokens)

    def _answer(
        self,
        documents: list[str],
        requests: list[Request],
        settings: DecodeSettings,
        max_tokens: int | None,
    ) -> Iterator[Output]:
        outputs: dict[int, Output] = {}
        free: dict[int, Query] = {}
        bound: dict[int, Query] = {}
        phrases = [request.get("mention", ()) for request in requests]
        for index, fitted in enumerate(self._windows.documents(documents, phrases)):
            document, request = documents[index], requests[index]
            if problem := self._unreadable(fitted) if document else "the document has no words":
                outputs[index] = Output("", False, problem)
                continue
            (bound if request else free)[index] = Query(document, fitted.tokens, request)
            if not all(is_mentioned(phrase, document) for phrase in phrases[index]):
                warn("A document lacks a phrase to mention. What is said of that is invented.")

        # A strict search may come back to a document. This also forgets the last chunk's.
        self._model.encodings = Encodings(are_kept=bool(bound))
        for write, queries in ((write_summaries, free), (write_strictly, bound)):
            cap = max_tokens or self._enough_tokens(queries.values())
            found = write(self._model, list(queries.values()), cap, settings)
            outputs.update(zip(queries, found, strict=True))
        if any(not (output.finished or output.problem) for output in outputs.values()):
            warn("Some summaries reached the limit on tokens, and are unfinished.")
        return (outputs[index] for index in range(len(documents)))

    @property
    def _most_tokens(self) -> int:
        return min([MAX_SUMMARY_TOKENS, *self._model.positions("decoder")])

    def _enough_tokens(self, queries: Iterable[Query]) -> int:
        asked = (tokens_for(q.request["words"]) for q in queries if "words" in q.request)
        return min(max([self._model.windows.max_summary_tokens, *asked]), self._most_tokens)

    def _unreadable(self, document: Fitted) -> str:
        losses = Losses()
        losses.add(document)
        return losses.alphabet_problem(self._name, "the document", UNREADABLE_SHARE)


def _text(document: object, number: int) -> str:
    if not isinstance(document, str):
        raise TetherError(f"Document {number} is {document!r:.40}, which is not a string.")
    return text_of([document], f"document {number}")


def _check_count(name: str, value: object, limit: int) -> None:
    if not isinstance(value, int) or not 1 <= value <= limit:
        raise TetherError(f"{name} must be a whole number from 1 to {limit}, not {value!r}.")
