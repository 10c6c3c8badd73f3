"""From examples to summaries, in batches of similar documents."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from tqdm import tqdm

from tether.runtime import autocast
from tether.summarization.examples import Example
from tether.summarization.generation.beam import beam_search
from tether.summarization.generation.sampling import greedy
from tether.summarization.model.encoder import Prompts
from tether.summarization.model.policy import Policy
from tether.summarization.tokens import detokenize

# Enough rows to keep matrix products efficient; few enough documents to bound their keys.
MAX_ROWS = 192
MAX_DOCUMENT_TOKENS = 16_384


@dataclass(frozen=True)
class Output:
    """A summary's final text, and whether the model ended it."""

    text: str
    finished: bool


def encode(policy: Policy, examples: Sequence[Example]) -> Prompts:
    """Return a row for each example."""
    sources = [example.source for example in examples]
    return policy.encoder.prompts(sources, [example.request for example in examples])


def read_outputs(policy: Policy, summaries: Sequence[Sequence[int]]) -> list[Output]:
    """Turn generated ids into text."""
    texts = detokenize(policy.tokenizer, summaries)
    return [
        Output(text, finished=policy.end_token in tokens[-1:])
        for text, tokens in zip(texts, summaries, strict=True)
    ]


@torch.no_grad()
def write_summaries(
    policy: Policy,
    examples: Sequence[Example],
    max_tokens: int,
    beam_size: int = 1,
    length_penalty: float = 1.0,
) -> list[Output]:
    """Answer each example's request, unaided, in the order given. A beam of 1 is greedy."""
    policy.eval()
    outputs: dict[int, Output] = {}
    with tqdm(total=len(examples), desc="decode", unit="summary", leave=False) as bar:
        for batch in _batches(examples, max(1, MAX_ROWS // beam_size)):
            with autocast(policy.device):
                prompts = encode(policy, [examples[index] for index in batch])
                summaries = (
                    greedy(policy, prompts, max_tokens)
                    if beam_size == 1
                    else beam_search(policy, prompts, max_tokens, beam_size, length_penalty)
                )
            outputs.update(zip(batch, read_outputs(policy, summaries), strict=True))
            bar.update(len(batch))
    return [outputs[index] for index in range(len(examples))]


def _batches(examples: Sequence[Example], size: int) -> Iterator[list[int]]:
    """Yield indices by rising document length, with the requests on one document side by side."""
    sources = [(len(example.source), example.source.tobytes()) for example in examples]
    batch: list[int] = []
    documents: set[bytes] = set()
    for index in sorted(range(len(examples)), key=sources.__getitem__):
        length, document = sources[index]
        if len(batch) == size or len(documents | {document}) * length > MAX_DOCUMENT_TOKENS:
            yield batch
            batch, documents = [], set()
        batch.append(index)
        documents.add(document)
    if batch:
        yield batch
