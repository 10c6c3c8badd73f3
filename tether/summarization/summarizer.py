"""Summaries from a model folder or a hub model, by the engine that the pipeline runs."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, Self

from tether.errors import TetherError, UnmetRequestError, check_is_list
from tether.runtime import prepare_device
from tether.summarization.data.cells import text_of
from tether.summarization.examples import Query
from tether.summarization.generation.strict import write_strictly
from tether.summarization.generation.writing import Output, write_summaries
from tether.summarization.losses import Losses
from tether.summarization.model.seq2seq import Seq2Seq
from tether.summarization.model.storage import load_model
from tether.summarization.ranges import (
    WordRange,
    describe_range,
    is_within,
    parse_range,
    tokens_for,
)
from tether.summarization.settings import MAX_BEAM_SIZE, MAX_SUMMARY_TOKENS
from tether.summarization.windows import Fitted, Windows

# Documents are sorted by length within a chunk, and no more than one chunk is held.
DOCUMENTS_PER_CHUNK = 512
# One document may well have a few foreign names.
UNREADABLE_SHARE = 0.1
_ENFORCED = "The search still keeps to the range, but may find poor summaries or none."


class Summarizer:
    """Writes summaries, of a promised length if one is asked for."""

    def __init__(self, model: Seq2Seq, name: str) -> None:
        self._model = model
        self._name = name
        whole = model.windows.model_copy(update={"long_documents": "select"})
        self._windows = Windows(model.tokenizer.backend_tokenizer, whole)

    @classmethod
    def load(cls, model: str | Path) -> Self:
        """Load a folder such as results/models/rl, or an encoder-decoder model from the hub."""
        return cls(load_model(model).to(prepare_device()), str(model))

    def summarize(
        self,
        documents: Iterable[str],
        words: Any = None,
        mention: Sequence[str] | None = None,
        beam_size: int = 5,
        max_tokens: int | None = None,
    ) -> list[str]:
        """Return a summary of each document, in their order.

        With `words`, such as (40, 50), or with a model that was trained for a spec, each is in
        that range and ends naturally. If any cannot, `UnmetRequestError` holds the others.
        """
        check_is_list("documents", documents)
        requests = ((document, words) for document in documents)
        outputs = list(self.stream(requests, mention, beam_size, max_tokens))
        if problems := {index: o.problem for index, o in enumerate(outputs) if o.problem}:
            raise UnmetRequestError([None if o.problem else o.text for o in outputs], problems)
        return [output.text for output in outputs]

    def stream(
        self,
        requests: Iterable[tuple[str, Any]],
        mention: Sequence[str] | None = None,
        beam_size: int = 5,
        max_tokens: int | None = None,
    ) -> Iterator[Output]:
        """Yield an output for each pair of a document and its `words`, in bounded memory."""
        if mention:
            raise TetherError(f"{self._name} was not trained to mention given words.")
        _check_count("beam_size", beam_size, MAX_BEAM_SIZE)
        if max_tokens is not None:
            _check_count("max_tokens", max_tokens, self._most_tokens)
        return self._stream(enumerate(requests, start=1), beam_size, max_tokens)

    def _stream(
        self,
        numbered: Iterator[tuple[int, tuple[str, Any]]],
        beam_size: int,
        max_tokens: int | None,
    ) -> Iterator[Output]:
        while chunk := list(islice(numbered, DOCUMENTS_PER_CHUNK)):
            documents = [_text(document, number) for number, (document, _) in chunk]
            ranges = [self._range(words) for _, (_, words) in chunk]
            yield from self._answer(documents, ranges, beam_size, max_tokens)

    def _answer(
        self,
        documents: list[str],
        ranges: list[WordRange | None],
        beam_size: int,
        max_tokens: int | None,
    ) -> Iterator[Output]:
        outputs: dict[int, Output] = {}
        free: dict[int, Query] = {}
        bound: dict[int, Query] = {}
        for index, fitted in enumerate(self._windows.documents(documents)):
            document, words = documents[index], ranges[index]
            if problem := self._unreadable(fitted) if document else "the document has no words":
                outputs[index] = Output("", False, problem)
            else:
                request = {"words": list(words or self._usual_range)}
                (bound if words else free)[index] = Query(document, fitted.tokens, request)

        # A strict search may come back to a document. This also forgets the last chunk's.
        self._model.encoder.freeze(bool(bound))
        penalty = self._model.advice.length_penalty
        for write, queries in ((write_summaries, free), (write_strictly, bound)):
            cap = max_tokens or self._enough_tokens(ranges[index] for index in queries)
            search = (cap, beam_size, 1.0 if penalty is None else penalty)
            outputs.update(
                zip(queries, write(self._model, list(queries.values()), *search), strict=True)
            )
        if any(not (output.finished or output.problem) for output in outputs.values()):
            _warn("Some summaries reached the limit on tokens, and are unfinished.")
        return (outputs[index] for index in range(len(documents)))

    def _range(self, words: Any) -> WordRange | None:
        """Return the range that must hold, and say so if the model was not trained for it."""
        controls = self._model.controls
        spec = controls.spec.words if controls and controls.spec else None
        if words is None:
            return spec
        asked = parse_range(words)
        if controls is None:
            _warn(f"{self._name} was not trained to follow a length. {_ENFORCED}")
        else:
            trained = spec or controls.length_bin.seen
            if not is_within(controls.length_bin.aim({"words": asked}), trained):
                _warn(
                    f"{self._name} was trained for {describe_range(trained)} words, not "
                    f"{describe_range(asked)}. {_ENFORCED}"
                )
        return asked

    @property
    def _usual_range(self) -> WordRange:
        """What a countdown is told when no length is asked for."""
        controls = self._model.controls
        length = controls.length_bin.usual_length if controls else 1
        return length, length

    @property
    def _most_tokens(self) -> int:
        return min([MAX_SUMMARY_TOKENS, *self._model.positions("decoder")])

    def _enough_tokens(self, ranges: Iterable[WordRange | None]) -> int:
        wanted = max(
            [self._model.windows.max_summary_tokens, *map(tokens_for, filter(None, ranges))]
        )
        return min(wanted, self._most_tokens)

    def _unreadable(self, document: Fitted) -> str:
        losses = Losses()
        next(losses.count([document]))
        return losses.alphabet_problem(self._name, "the document", UNREADABLE_SHARE)


def _text(document: object, number: int) -> str:
    if not isinstance(document, str):
        raise TetherError(f"Document {number} is {document!r:.40}, which is not a string.")
    return text_of([document], f"document {number}")


def _check_count(name: str, value: object, limit: int) -> None:
    if not isinstance(value, int) or not 1 <= value <= limit:
        raise TetherError(f"{name} must be a whole number from 1 to {limit}, not {value!r}.")


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=2)  # Python shows each message once.
