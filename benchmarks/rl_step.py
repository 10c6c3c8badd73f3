"""One whole RL step against a stock transformers loop: python -m benchmarks.rl_step.

The model has t5-small's shape and random weights, so nothing is downloaded. No sample may end
early, which makes the token counts equal, and no document comes twice, so nothing is cached.
Both choices take an advantage from Tether that it has in real training.
"""

import argparse
import logging
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from transformers import T5Config, T5ForConditionalGeneration

from benchmarks.stock import StockLoop
from benchmarks.timing import Timing, print_results, race
from benchmarks.words import word_tokenizer
from tether.rl.loop import Trainer
from tether.runtime import prepare_device
from tether.summarization.bins import LengthBins
from tether.summarization.controls import Controls
from tether.summarization.corpus import Record
from tether.summarization.examples import Example
from tether.summarization.model.families import policy_for
from tether.summarization.settings import RLSettings
from tether.summarization.terms.lookup import Terms
from tether.summarization.training.constrained import ConstrainedTask
from tether.summarization.training.task import Lessons
from tether.summarization.windows import TOKEN

BINS = LengthBins(edges=[30, 50], mean_lengths=[20, 40, 60])
CONSTRAINTS = {"length_bin_distance": 0.015, "trigram_repeat_share": 0.02, "bad_ending": 0.02}
ALL_WEIGHTS = {"freeze_encoder": False, "kl_weight": 0.0}
# Settings, and whether the peer has been taught to encode each document once.
CASES: dict[str, tuple[dict[str, Any], bool]] = {
    "all_weights": (ALL_WEIGHTS, False),
    "frozen_encoder_with_kl": ({}, False),
    "all_weights_tuned_peer": (ALL_WEIGHTS, True),
}


def build_task(model: Any, settings: RLSettings, size: argparse.Namespace) -> ConstrainedTask:
    """Return a task on random documents, for a copy of the model."""
    vocabulary = model.config.vocab_size
    tokenizer = word_tokenizer(vocabulary)
    policy = policy_for(deepcopy(model), tokenizer)
    policy.add_controls(Controls(length_bin=BINS))
    policy.freeze(settings.freeze_encoder)
    policy.signals.requires_grad_(False)  # The peer has none to train.
    policy.end_token = vocabulary  # An id that cannot be drawn.

    shape = ((size.rounds + 1) * size.documents, size.document_tokens)
    examples = []
    for source in np.random.default_rng(0).integers(3, vocabulary, shape, dtype=TOKEN):
        target = source[: size.summary_tokens]
        document, summary = tokenizer.batch_decode([source.tolist(), target.tolist()])
        record = Record(id="", document=document, summaries=[summary])
        request = {"words": list(BINS.range_for(len(target)))}
        examples.append(Example(document, source, request, record, target))
    return ConstrainedTask(policy, Lessons(examples, [], Terms(), size.summary_tokens, 0), settings)


def time_case(config: T5Config, case: str, size: argparse.Namespace) -> Timing:
    """Race the two loops from the same weights."""
    overrides, encode_once = CASES[case]
    settings = RLSettings(
        steps=size.rounds + 1,
        batch_size=size.documents,
        samples=size.samples,
        constraints={**CONSTRAINTS},
        **overrides,
    )
    torch.manual_seed(0)
    model: Any = T5ForConditionalGeneration(config)
    task = build_task(model.to(prepare_device()), settings, size)
    stock = StockLoop(model, task, encode_once)
    return race(stock.step, Trainer(task, settings, seed=0).step, size.rounds)


def main() -> None:
    """Run the cases that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--documents", type=int, default=4)
    parser.add_argument("--document-tokens", type=int, default=400)
    parser.add_argument("--samples", type=int, default=4)
    parser.add_argument("--summary-tokens", type=int, default=64)
    parser.add_argument("--rounds", type=int, default=3)
    size = parser.parse_args()
    logging.disable(logging.WARNING)  # That no sample ends is intended.
    t5_small = T5Config.from_dict({"decoder_start_token_id": 0})  # The defaults are its sizes.
    print_results({case: time_case(t5_small, case, size) for case in size.cases})


if __name__ == "__main__":
    main()
