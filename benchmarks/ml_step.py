"""Supervised steps on real lengths, against Seq2SeqTrainer: python -m benchmarks.ml_step."""

import random
from argparse import Namespace
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.command import Outcome, options, positive, run_cases
from benchmarks.peak import describe_rate
from benchmarks.race import OURS, Runner, race
from benchmarks.trainers import run_seq2seq_trainer
from benchmarks.training import Training, examples_of, run_tether
from benchmarks.workloads import T5_SMALL, cut, model_source, read_records, take
from tether.summarization.examples import Example
from tether.summarization.model.storage import load_tokenizer
from tether.summarization.settings import MLSettings

# The size of a batch, and the steps of a round.
CASES = {"batch_2": (2, 8), "batch_8": (8, 4), "batch_24": (24, 2)}
_POOL = 1000


def grouped_by_length(examples: list[Example], size: int, count: int) -> list[Example]:
    """Return batches that span all lengths, each as even as grouping a large corpus makes it."""
    ordered = sorted(examples, key=lambda example: len(example.source))
    parts = np.array_split(np.arange(len(ordered)), count)
    return [ordered[i] for part in parts for i in part[(len(part) - size) // 2 :][:size]]


def run(name: str, given: Namespace) -> Outcome:
    """Train all weights, with dropout. A round is one pass over the same examples."""
    (size, steps), records = CASES[name], read_records(given.data)
    settings = MLSettings(
        steps=steps * (given.rounds + 2), batch_size=size, learning_rate=5e-5, freeze_encoder=False
    )
    with model_source(given.model, records, given.random_weights) as source:
        tokenizer = load_tokenizer(source)
        pool = take(records, max(size * steps, min(_POOL, len(records))))
        examples = examples_of(cut(pool, tokenizer, given.document_tokens), tokenizer)
        even = grouped_by_length(examples, size, steps)
        grouped = Training(source, even, settings, steps_per_round=steps)
        shuffled = replace(grouped, examples=random.Random(0).sample(even, len(even)))
        runners: dict[str, Runner] = {
            "trainer": partial(run_seq2seq_trainer, shuffled),
            "trainer_grouped": partial(run_seq2seq_trainer, grouped),
            OURS: partial(run_tether, shuffled),
        }
        results = race(runners, given.rounds, is_training=True)
    return results, {"trainer": describe_rate(results[OURS])}


if __name__ == "__main__":
    parser = options(__doc__, CASES, T5_SMALL)
    parser.add_argument("--document-tokens", type=positive, default=511)
    run_cases(parser, run)
