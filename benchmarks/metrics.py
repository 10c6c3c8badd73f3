"""ROUGE and BERTScore against their makers' code: python -m benchmarks.metrics."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from functools import partial
from importlib import import_module
from itertools import cycle, islice

import numpy as np

from benchmarks.command import Outcome, options, run_cases
from benchmarks.race import OURS, Result, race
from benchmarks.workloads import DISTILBERT, model_source, read_records, require, take
from tether.runtime import prepare_device
from tether.summarization.corpus import Record
from tether.summarization.experts.loading import without_load_report
from tether.summarization.metrics import rouge
from tether.summarization.metrics.baselines import find_baseline
from tether.summarization.sentences import sentences
from tether.summarization.terms.lookup import Terms
from tether.summarization.terms.term import Attempt

# The documents of a round, and the candidates for each.
CASES = {"rouge_32": (8, 4), "rouge_1000": (250, 4), "bertscore_8": (2, 4), "bertscore_64": (16, 4)}
# For each round, pairs of a candidate and its reference.
Batches = list[list[tuple[str, str]]]


def candidates_for(record: Record, count: int, skip: int) -> list[tuple[str, str]]:
    """Stand in for samples: passages of the document, about as long as its reference."""
    reference, words = record.summaries[0], record.document.split()
    length = len(reference.split())
    starts = (skip + 7 * number for number in range(count))
    return [(" ".join(islice(cycle(words), s, s + length + s % 5)), reference) for s in starts]


def run_rouge(batches: Batches, rounds: Iterator[int]) -> np.ndarray:
    """Score all four variants, splitting the sentences too."""
    found = []
    for number in rounds:
        pairs = batches[number - 1]
        found.append(rouge.rouge([c for c, _ in pairs], [[r] for _, r in pairs]))
    return np.array([list(scores.values()) for scores in found]).swapaxes(1, 2)


def run_rouge_peer(package: str, batches: Batches, rounds: Iterator[int]) -> np.ndarray:
    """Score the same. The peer is given its sentences, which spares it that work."""
    scorer = import_module(f"{package}.rouge_scorer").RougeScorer(rouge.VARIANTS, use_stemmer=True)
    split = [[["\n".join(sentences(text)) for text in pair] for pair in b] for b in batches]
    steps = [([r for _, r in pairs], [c for c, _ in pairs]) for pairs in split]
    score = getattr(scorer, "score_batch", partial(map, scorer.score))
    found = [list(score(*steps[number - 1])) for number in rounds]
    return np.array([[[row[v].fmeasure for v in rouge.VARIANTS] for row in b] for b in found])


def run_bertscore(model: str, batches: Batches, rounds: Iterator[int]) -> np.ndarray:
    """Measure the term, as RL does."""
    terms = Terms({"reward": {"term": "bertscore", "model": model, "rescale": False}})
    steps = [[Attempt("", [r], {}, c, True) for c, r in pairs] for pairs in batches]
    return np.array([terms.measure(["reward"], steps[n - 1])["reward"] for n in rounds])


def run_bertscore_peer(model: str, batches: Batches, rounds: Iterator[int]) -> np.ndarray:
    """Call one BERTScorer on each step."""
    from bert_score import BERTScorer
    from bert_score.utils import model2layers

    layer = model2layers[find_baseline(model, "en")[0]]
    with without_load_report():
        scorer = BERTScorer(model, layer, device=prepare_device(), use_fast_tokenizer=True)
    steps = [list(map(list, zip(*pairs, strict=True))) for pairs in batches]
    return np.array([scorer.score(*steps[number - 1])[2].numpy() for number in rounds])


def run(name: str, given: Namespace) -> Outcome:
    """Race on new candidates in each round. BERTScore gets new references too."""
    (documents, each), records, rounds = CASES[name], read_records(given.data), given.rounds + 1

    def batch(some: Sequence[Record], number: int) -> list[tuple[str, str]]:
        return [pair for record in some for pair in candidates_for(record, each, number)]

    if name.startswith("rouge"):
        require("rouge_score")
        stream = cycle(records)
        batches = [batch(list(islice(stream, documents)), number) for number in range(rounds)]
        peers = {p: partial(run_rouge_peer, p, batches) for p in ("rouge_score", "rouge_score_rs")}
        return _compared(race(peers | {OURS: partial(run_rouge, batches)}, given.rounds))
    some = take(records, documents * rounds)
    batches = [batch(some[number::rounds], number) for number in range(rounds)]
    with model_source(given.model, records, given.random_weights) as source:
        runners = {
            "bert_score": partial(run_bertscore_peer, source, batches),
            OURS: partial(run_bertscore, source, batches),
        }
        return _compared(race(runners, given.rounds))


def _compared(results: dict[str, Result]) -> Outcome:
    gaps = {name: abs(r.output - results[OURS].output).max() for name, r in results.items()}
    return results, {name: f"values differ by at most {gap:.0e}" for name, gap in gaps.items()}


if __name__ == "__main__":
    run_cases(options(__doc__, CASES, DISTILBERT), run)
