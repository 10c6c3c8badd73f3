"""The strict decoder: a summary is in the range asked for and ends well, or there is none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from tether.summarization.endings import MIN_SENTENCE_WORDS, ends_naturally, has_full_stop
from tether.summarization.examples import Query
from tether.summarization.generation.steered import steered_search
from tether.summarization.generation.writing import Output, encode, in_batches, write_summaries
from tether.summarization.model.seq2seq import Seq2Seq
from tether.summarization.ranges import WordRange, describe_range, is_within
from tether.summarization.unknowns import final_text
from tether.summarization.words import count_words

# People's summaries of very short texts can be a little longer than them. More is invention.
MAX_GROWTH = 1.25
# For what the first search leaves: the beam, and where in the range a countdown is aimed.
RETRIES = ((8, 0.0), (16, 1.0), (48, 0.5))
# An open range is aimed at as if it were this wide.
_OPEN_WIDTH = 10


@dataclass(frozen=True)
class _Order(Query):
    """A query with the range that must hold, whatever the model is told to aim for."""

    words: WordRange
    needs_full_stop: bool


def write_strictly(
    model: Seq2Seq,
    queries: Sequence[Query],
    max_tokens: int,
    beam_size: int = 5,
    length_penalty: float = 1.0,
) -> list[Output]:
    """Answer each query within its range of words. An output that cannot comply says why."""
    outputs = [_refusal(query, max_tokens) for query in queries]
    possible = {index: query for index, query in enumerate(queries) if not outputs[index].problem}
    stops = _need_full_stops(model, list(possible.values()), max_tokens)
    waiting = {
        index: _Order(query.document, query.source, query.request, _range(query), stop)
        for (index, query), stop in zip(possible.items(), stops, strict=True)
    }
    for width, aim in ((beam_size, None), *RETRIES):
        width = max(width, beam_size)
        orders = [order if aim is None else _aimed(order, aim) for order in waiting.values()]
        search = partial(_search, model, max_tokens, width, length_penalty)
        found = in_batches(model, orders, width, search, key=lambda order: order.words)
        for index, output in zip(list(waiting), found, strict=True):
            outputs[index] = output
            if not output.problem:
                del waiting[index]
    return outputs


def _range(query: Query) -> WordRange:
    low, high = query.request["words"]
    return low or 1, high


def _refusal(query: Query, max_tokens: int) -> Output:
    """Return an empty output, with the reason if no search is worth trying."""
    words, length = _range(query), count_words(query.document)
    problem = ""
    if words[0] > MAX_GROWTH * length:
        problem = f"a document of {length} words is too short for a summary of"
    elif words[0] >= max_tokens:
        problem = f"{max_tokens} tokens are too few for a summary of"
    return Output("", False, problem and f"{problem} {describe_range(words)} words")


def _need_full_stops(model: Seq2Seq, queries: Sequence[Query], max_tokens: int) -> list[bool]:
    """Tell sentences from titles, by the training references or else by what the model writes."""
    if model.controls:
        return [model.controls.full_stops] * len(queries)
    longest_title = min(max_tokens, 32)
    unaided = write_summaries(model, queries, longest_title)
    return [not output.finished or has_full_stop(output.text) for output in unaided]


def _aimed(order: _Order, place: float) -> _Order:
    low, high = order.words
    length = low + round(place * (_OPEN_WIDTH if high is None else high - low))
    return replace(order, request={**order.request, "words": [length, length]})


def _search(
    model: Seq2Seq, max_tokens: int, beam_size: int, length_penalty: float, orders: list[_Order]
) -> list[Output]:
    shortest = model.controls.length_bin.seen[0] if model.controls else MIN_SENTENCE_WORDS

    def accept(number: int, summary: list[int], would_end: bool) -> str:
        order = orders[number]
        text = final_text(model.tokenizer, summary, order.document)
        is_good = is_within(count_words(text), order.words) and ends_naturally(
            text, order.document, order.needs_full_stop, would_end, shortest
        )
        return text if is_good else ""

    prompts, ranges = encode(model, orders), [order.words for order in orders]
    texts = steered_search(model, prompts, ranges, accept, max_tokens, beam_size, length_penalty)
    return [
        Output(text, True)
        if text
        else Output("", False, f"no summary of {describe_range(words)} words came to a natural end")
        for text, words in zip(texts, ranges, strict=True)
    ]
