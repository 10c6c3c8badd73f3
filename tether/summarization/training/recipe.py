"""One whole training of a policy: what is frozen, what is adapted, and at which rate."""

import logging
from pathlib import Path
from typing import Any

import torch

from tether.memory import memory_advice
from tether.rl.checkpoints import Checkpoints
from tether.rl.loop import Trainer
from tether.rl.progress import History
from tether.rl.task import trainable
from tether.summarization.model.lora import adapters
from tether.summarization.model.policy import Policy
from tether.summarization.settings import SUITED_TO_THE_MODEL, LoraSettings, TrainingSettings
from tether.summarization.training.task import Lessons, SummarizationTask

SMALLER_MODEL = "Name a smaller model.name, or set model.lora."

logger = logging.getLogger(__name__)


def train_policy(
    kind: type[SummarizationTask[Any, Any]],
    policy: Policy,
    lessons: Lessons,
    settings: TrainingSettings,
    lora: LoraSettings | None = None,
    log_folder: Path | None = None,
    checkpoints: Checkpoints | None = None,
) -> History:
    """Train a policy in place, and leave it with the weights that validated best."""
    settings = _suited(settings, policy, lora)
    policy.freeze(settings.freeze_encoder, settings.freeze_blocks)
    torch.manual_seed(lessons.seed)  # Adapters start at random.
    with adapters(policy, lora):
        count = sum(parameter.numel() for parameter in trainable(policy))
        logger.info("Training %s weights at a rate of %g.", f"{count:,}", settings.learning_rate)
        with memory_advice(SMALLER_MODEL):
            task = kind(policy, lessons, settings)
        return Trainer(task, settings, lessons.seed, checkpoints).run(log_folder)


def _suited[Kind: TrainingSettings](
    settings: Kind, policy: Policy, lora: LoraSettings | None
) -> Kind:
    """Fit the defaults that the user has left alone to the model."""
    defaults = {
        "learning_rate": settings.learning_rate * (1 if lora else policy.rate_share),
        "freeze_encoder": policy.is_pretrained,
    }
    unset = set(SUITED_TO_THE_MODEL) - settings.model_fields_set
    return settings.model_copy(update={key: defaults[key] for key in unset})
