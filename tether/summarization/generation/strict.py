"""The strict decoder: a summary does what was asked and ends well, or there is none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from tether.summarization.controls import Controls
from tether.summarization.endings import MIN_SENTENCE_WORDS, ends_naturally, has_full_stop
from tether.summarization.examples import Query
from tether.summarization.generation.steered import steered_search
from tether.summarization.generation.writing import Output, in_batches, write_summaries
from tether.summarization.mentions import is_mentioned
from tether.summarization.model.policy import Policy
from tether.summarization.ranges import WordRange, describe_range
from tether.summarization.requests import Request, describe_request
from tether.summarization.settings import DecodeSettings
from tether.summarization.words import count_words

# People's summaries of very short texts can be a little longer than them. More is invention.
MAX_GROWTH = 1.25
FIRST_PULL = 2.0
# For what the first search leaves: the beam, where in its range a signal is aimed, and the pull.
RETRIES = ((8, 0.0, 4.0), (16, 1.0, 8.0), (48, 0.5, 16.0))
# An open range is aimed at as if it were this wide.
_OPEN_WIDTH = 10


@dataclass(frozen=True)
class _Order(Query):
    """A query with the request that must hold, whatever the model is told to aim for."""

    promise: Request
    needs_full_stop: bool


def write_strictly(
    model: Policy,
    queries: Sequence[Query],
    max_tokens: int,
    settings: DecodeSettings,
    controls: Controls | None = None,
) -> list[Output]:
    """Answer each query as it asks, or say why not. `controls` serves a model with none."""
    controls = controls or model.controls or Controls()
    outputs = [_refusal(model, query, max_tokens) for query in queries]
    possible = {index: query for index, query in enumerate(queries) if not outputs[index].problem}
    stops = _need_full_stops(model, list(possible.values()), max_tokens)
    waiting = {
        index: _Order(query.document, query.source, query.request, query.request, stop)
        for (index, query), stop in zip(possible.items(), stops, strict=True)
    }
    # Nothing steers an untrained model into a bin of fusion, so a wider beam is no help.
    is_hopeless = not model.controls and "fusion_bin" in controls.bins
    for width, aim, pull in ((1, None, FIRST_PULL), *(() if is_hopeless else RETRIES)):
        wide = settings.model_copy(update={"beam_size": max(width, settings.beam_size)})
        orders = [o if aim is None else _aimed(o, aim, controls) for o in waiting.values()]
        search = partial(_search, model, controls, max_tokens, wide, pull)
        found = in_batches(model, orders, wide.beam_size, search, key=lambda o: str(o.promise))
        for index, output in zip(list(waiting), found, strict=True):
            outputs[index] = output
            if not output.problem:
                del waiting[index]
    return outputs


def _range(request: Request) -> WordRange:
    low, high = request.get("words", (1, None))
    return low or 1, high


def _refusal(model: Policy, query: Query, max_tokens: int) -> Output:
    """Return an empty output, with the reason if no search is worth trying."""
    words, length = _range(query.request), count_words(query.document)
    asked, problem = f"a summary of {describe_range(words)} words", ""
    if words[0] > MAX_GROWTH * length:
        problem = f"a document of {length} words is too short for {asked}"
    elif words[0] >= max_tokens:
        problem = f"{max_tokens} tokens are too few for {asked}"
    for phrase in query.request.get("mention", ()):
        [ids] = model.codec.encode([phrase], [query.context])
        if words[1] is not None and count_words(phrase) > words[1]:
            problem = f"{phrase!r} does not fit in {asked}"
        elif not is_mentioned(phrase, model.codec.decode(ids, query.context)):
            problem = f"the model's tokenizer cannot spell {phrase!r}"
    return Output("", False, problem)


def _need_full_stops(model: Policy, queries: Sequence[Query], max_tokens: int) -> list[bool]:
    """Tell sentences from titles, by the training references or else by what the model writes."""
    if model.controls:
        return [model.controls.full_stops] * len(queries)
    longest_title = min(max_tokens, 32)
    unaided = write_summaries(model, queries, longest_title)
    return [not output.finished or has_full_stop(output.text) for output in unaided]


def _aimed(order: _Order, place: float, controls: Controls) -> _Order:
    if "words" in order.promise:
        low, high = _range(order.promise)
        length = low + round(place * (_OPEN_WIDTH if high is None else high - low))
    else:  # Make room for the phrases.
        length = round((1 + place) * controls.usual_length)
    asked = controls.bins.keys() & order.promise.keys()
    aims = {name: controls.bins[name].aim_at(order.promise[name], place) for name in sorted(asked)}
    return replace(order, request={**order.promise, "words": [length, length], "aims": aims})


def _search(
    model: Policy,
    controls: Controls,
    max_tokens: int,
    settings: DecodeSettings,
    pull: float,
    orders: list[_Order],
) -> list[Output]:
    lengths = model.controls and model.controls.length_bin
    shortest = lengths.seen[0] if lengths else MIN_SENTENCE_WORDS

    def accept(number: int, summary: list[int], would_end: bool) -> str:
        order = orders[number]
        text = model.text(order, summary)
        is_good = controls.satisfied(order.promise, order.document, text) and ends_naturally(
            text, order.document, order.needs_full_stop, would_end, shortest
        )
        return text if is_good else ""

    prompts, ranges = model.prompts(orders), [_range(order.promise) for order in orders]
    texts = steered_search(model, prompts, ranges, accept, max_tokens, settings, controls, pull)
    failure = "no summary came to a natural end as asked ({})"
    return [
        Output(text, bool(text), "" if text else failure.format(describe_request(order.promise)))
        for text, order in zip(texts, orders, strict=True)
    ]
