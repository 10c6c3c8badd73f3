"""From queries to summaries, in batches of similar documents."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field

import torch
from tqdm import tqdm

from tether.memory import is_out_of_memory
from tether.summarization.examples import Query
from tether.summarization.generation.beam import beam_search
from tether.summarization.generation.rules import rules_for
from tether.summarization.generation.sampling import greedy
from tether.summarization.model.policy import Policy
from tether.summarization.settings import GREEDY, DecodeSettings

# Enough rows to keep matrix products efficient; few enough documents to bound their keys.
MAX_ROWS = 192
MAX_TOKENS_ENCODED = 16_384


@dataclass(frozen=True)
class Output:
    """A summary's final text and whether the model ended it, or the reason that there is none."""

    text: str
    finished: bool
    problem: str = ""
    tokens: Sequence[int] = field(default=(), compare=False, repr=False)


def read_outputs(
    model: Policy, queries: Sequence[Query], summaries: Sequence[Sequence[int]]
) -> list[Output]:
    """Turn the ids that were generated for each query into text."""
    return [
        Output(model.text(query, ids), model.end_token in ids[-1:], tokens=ids)
        for query, ids in zip(queries, summaries, strict=True)
    ]


def write_summaries(
    model: Policy, queries: Sequence[Query], max_tokens: int, settings: DecodeSettings = GREEDY
) -> list[Output]:
    """Answer each query, without enforcing its request, in the order given."""
    rules = rules_for(model, settings)

    def search(batch: list[Query]) -> list[Output]:
        prompts = model.prompts(batch)
        if settings.beam_size == 1:
            return read_outputs(model, batch, greedy(model, prompts, max_tokens, rules))
        return read_outputs(model, batch, beam_search(model, prompts, max_tokens, settings, rules))

    def key(query: Query) -> Hashable:
        # A model without controls never sees the request.
        return model.controls and str(query.request)

    return in_batches(model, queries, settings.beam_size, search, key)


@torch.no_grad()
def in_batches[QueryType: Query](
    model: Policy,
    queries: Sequence[QueryType],
    rows_each: int,
    search: Callable[[list[QueryType]], list[Output]],
    key: Callable[[QueryType], Hashable],
) -> list[Output]:
    """Search once for each distinct document and `key`, and answer in the order given."""
    model.eval()
    keys = [(query.document, query.source.tobytes(), key(query)) for query in queries]
    distinct = dict(zip(keys, queries, strict=True))
    names, work = list(distinct), list(distinct.values())
    outputs = {}
    with tqdm(total=len(work), desc="decode", unit="summary", leave=False, disable=None) as bar:
        for batch in similar_batches(work, max(1, MAX_ROWS // rows_each)):
            with model.computing():
                found = _in_halves_if_need_be(search, [work[index] for index in batch])
            outputs.update({names[index]: o for index, o in zip(batch, found, strict=True)})
            bar.update(len(batch))
    return [outputs[name] for name in keys]


def _in_halves_if_need_be[QueryType: Query](
    search: Callable[[list[QueryType]], list[Output]], batch: list[QueryType]
) -> list[Output]:
    try:
        return search(batch)
    except Exception as error:
        if len(batch) == 1 or not is_out_of_memory(error):
            raise
    halves = batch[: len(batch) // 2], batch[len(batch) // 2 :]
    return [output for half in halves for output in _in_halves_if_need_be(search, half)]


def similar_batches(queries: Sequence[Query], size: int) -> Iterator[list[int]]:
    """Yield indices by rising document length, with the requests on one document side by side."""
    sources = [(len(query.source), query.source.tobytes()) for query in queries]
    batch: list[int] = []
    documents: set[bytes] = set()
    for index in sorted(range(len(queries)), key=sources.__getitem__):
        length, document = sources[index]
        if len(batch) == size or len(documents | {document}) * length > MAX_TOKENS_ENCODED:
            yield batch
            batch, documents = [], set()
        batch.append(index)
        documents.add(document)
    if batch:
        yield batch
