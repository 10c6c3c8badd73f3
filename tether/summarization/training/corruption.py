"""A classifier of corrupted text, trained on the references and on damaged copies of them."""

import random
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from tether.errors import TetherError, explained
from tether.rl.batches import batch_indices
from tether.rl.checkpoints import Checkpoints
from tether.rl.loop import Trainer
from tether.rl.task import Loss, Task
from tether.rl.validation import Validation
from tether.runtime import prepare_device
from tether.summarization.experts.loading import without_load_report
from tether.summarization.settings import CorruptionSettings

LABELS = {0: "clean", 1: "corrupted"}
MAX_TOKENS = 128
MOST_VALIDATED = 128
LONGEST_DAMAGE = 4


def corrupt(text: str, other: str, rng: random.Random) -> str:
    """Drop, repeat, reverse or replace a few words, or cut the text off."""
    words, foreign = text.split(), other.split()
    # The classifier reads only so far.
    start = rng.randrange(min(len(words), MAX_TOKENS // 2))
    end = start + rng.randint(2, LONGEST_DAMAGE)
    before, span, after = words[:start], words[start:end], words[end:]
    damaged = [
        before + after,
        before + span + span + after,
        before + span[::-1] + after,
        before + foreign[rng.randrange(len(foreign)) :][: len(span)] + after,
        before,
    ]
    return " ".join(rng.choice([version for version in damaged if version and version != words]))


class CorruptionTask(Task[list[str]]):
    """A batch holds references, and then a corrupted copy of each."""

    name = "corruption"

    def __init__(
        self, train: Sequence[str], validation: Sequence[str], settings: CorruptionSettings
    ) -> None:
        torch.manual_seed(0)
        try:
            with without_load_report():
                model = AutoModelForSequenceClassification.from_pretrained(
                    settings.model,
                    id2label=LABELS,
                    label2id={name: index for index, name in LABELS.items()},
                    ignore_mismatched_sizes=True,
                    trust_remote_code=False,
                )
            self.tokenizer = AutoTokenizer.from_pretrained(settings.model, trust_remote_code=False)
        except (OSError, ValueError) as error:
            raise TetherError(f"corruption.model: cannot load {settings.model}: {error}") from error
        self.model = self.classifier = model.to(prepare_device())
        self.train = train
        self.validation = validation[:MOST_VALIDATED]
        self.size = settings.batch_size

    def batch(self, number: int) -> list[str]:
        """Return the next references, freshly damaged."""
        indices = batch_indices(len(self.train), self.size, number, seed=0)
        return self._paired([self.train[index] for index in indices], number)

    def loss(self, batch: list[str]) -> Loss:
        """Return the cross-entropy."""
        self.model.train()
        return Loss(nn.functional.cross_entropy(*self._judge(batch), reduction="sum"), len(batch))

    def validate(self) -> Validation:
        """Return the accuracy as the reward."""
        right = []
        for start in range(0, len(self.validation), self.size):
            logits, labels = self._judge(self._paired(self.validation[start:][: self.size], start))
            right.append(logits.argmax(1) == labels)
        return Validation(torch.cat(right).float().cpu().numpy())

    def _paired(self, references: Sequence[str], seed: int) -> list[str]:
        rng = random.Random(seed)
        # Or the white space alone would tell them apart.
        clean = [" ".join(reference.split()) for reference in references]
        return [*clean, *(corrupt(text, rng.choice(self.train), rng) for text in clean)]

    def _judge(self, batch: list[str]) -> tuple[Tensor, Tensor]:
        inputs = self.tokenizer(
            batch, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"
        )
        logits = self.classifier(**inputs.to(self.classifier.device)).logits
        return logits, (torch.arange(len(batch), device=logits.device) >= len(batch) // 2).long()


def train_classifier(
    train: Sequence[str],
    validation: Sequence[str],
    settings: CorruptionSettings,
    folder: Path,
    checkpoints: Checkpoints | None = None,
) -> None:
    """Train it, and save it as any sequence classifier is saved."""
    task = CorruptionTask(train, validation, settings)
    Trainer(task, settings, seed=0, checkpoints=checkpoints).run()
    with explained(f"Cannot write {folder}"):
        task.classifier.save_pretrained(folder)
        task.tokenizer.save_pretrained(folder)
