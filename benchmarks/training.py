"""Our side of the training benchmarks, and the examples that their peers get too."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.peak import count_operations, peak_rate
from tether.rl.loop import Trainer
from tether.runtime import prepare_device
from tether.summarization.bins import LengthBins
from tether.summarization.controls import Controls
from tether.summarization.corpus import Record
from tether.summarization.examples import Example
from tether.summarization.model.storage import load_pretrained
from tether.summarization.settings import MLSettings, RLSettings
from tether.summarization.terms.lookup import Terms
from tether.summarization.training.constrained import ConstrainedTask
from tether.summarization.training.supervised import SupervisedTask
from tether.summarization.training.task import Lessons
from tether.summarization.windows import TOKEN
from tether.summarization.words import count_words

CONTROLS = Controls(length_bin=LengthBins(edges=[30, 50], mean_lengths=[20, 40, 60]))
MAX_TARGET_TOKENS = 128


@dataclass(frozen=True)
class Training:
    """What every runner of a race trains, on what, and how."""

    model: str
    examples: list[Example]
    settings: Any
    summary_tokens: int = MAX_TARGET_TOKENS
    steps_per_round: int = 1

    def steps(self, round_number: int) -> range:
        """Return the numbers of a round's steps."""
        first = (round_number - 1) * self.steps_per_round + 1
        return range(first, first + self.steps_per_round)


def examples_of(records: Sequence[Record], tokenizer: Any) -> list[Example]:
    """Tokenize once, for all runners, with the length of each reference as its request."""
    examples = []
    for record in records:
        summary, length = record.summaries[0], count_words(record.summaries[0])
        source = tokenizer(record.document, verbose=False)["input_ids"]
        target = tokenizer(summary, truncation=True, max_length=MAX_TARGET_TOKENS)["input_ids"]
        ids = np.array(source, TOKEN), np.array(target, TOKEN)
        request = {"words": list(CONTROLS.length_bin.range_for(length))}  # type: ignore[union-attr]
        examples.append(Example(record.document, ids[0], request, record, ids[1]))
    return examples


def build_task(training: Training) -> Any:
    """Return Tether's task. No sample may end early, which makes the token counts equal."""
    settings: MLSettings | RLSettings = training.settings
    policy = load_pretrained(training.model).to(prepare_device())
    policy.add_controls(CONTROLS)
    policy.freeze(settings.freeze_encoder)
    policy.signals.requires_grad_(False)  # They are computed, but the peers have none to train.
    lessons = Lessons(training.examples, [], Terms(), training.summary_tokens, seed=0)
    if isinstance(settings, MLSettings):
        return SupervisedTask(policy, lessons, settings)
    policy.end_token = policy.sizes[0]  # An id that cannot be drawn.
    return ConstrainedTask(policy, lessons, settings)


def run_tether(training: Training, rounds: Iterator[int]) -> tuple[int, float]:
    """Train. Then return the arithmetic of one more round, and the machine's peak."""
    trainer = Trainer(build_task(training), training.settings, seed=0)

    def train(number: int) -> None:
        for step in training.steps(number):
            trainer.step(step)

    for number in rounds:
        train(number)
    return count_operations(lambda: train(number + 1)), peak_rate()
