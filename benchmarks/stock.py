"""The peer: an RL step as one writes it with transformers alone. `generate`, then re-score."""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor
from transformers import GenerationConfig

from tether.rl.loop import trainable
from tether.rl.objectives import kl_divergence
from tether.runtime import autocast
from tether.summarization.training.constrained import ConstrainedTask


class StockLoop:
    """Trains a stock model on a task's batches, with its terms, estimator and optimizer.

    Documents must be equally long and no sample may end early, so nothing is ever padded.
    With `encode_once`, re-scoring encodes each document once rather than once per sample.
    """

    def __init__(self, model: Any, task: ConstrainedTask, encode_once: bool) -> None:
        settings = task.settings
        self.task = deepcopy(task)  # For its batches and advantages, with multipliers of its own.
        self.encode_once = encode_once
        self.model = model.eval()
        model.encoder.requires_grad_(not settings.freeze_encoder)
        self.anchor = deepcopy(model).requires_grad_(False) if settings.kl_weight else None
        self.optimizer = torch.optim.Adam(trainable(model), settings.learning_rate, fused=True)
        model.generation_config = GenerationConfig(
            do_sample=True,
            top_k=0,
            temperature=settings.temperature,
            num_return_sequences=settings.samples,
            max_new_tokens=task.lessons.max_tokens,
            decoder_start_token_id=model.config.decoder_start_token_id,
            eos_token_id=task.policy.end_token,
            pad_token_id=model.config.pad_token_id,
        )

    def step(self, number: int) -> None:
        """Sample, judge, re-score and update."""
        task = self.task
        batch = task.examples(number - 1)
        sources = torch.stack([torch.tensor(e.source) for e in batch]).long().to(self.model.device)
        with autocast(self.model.device):
            written = self.model.generate(sources, attention_mask=torch.ones_like(sources))
            advantages, metrics = task.advantages(batch, written[:, 1:].tolist())
            loss = self.loss(sources, written, advantages.view(len(written), -1))
        self.optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trainable(self.model), task.settings.clip_norm)
        self.optimizer.step()
        task.lagrangian.update(metrics)

    def loss(self, sources: Tensor, written: Tensor, advantages: Tensor) -> Tensor:
        """Return the mean loss per token. `written` begins with the decoder's start token."""
        settings = self.task.settings

        def encode(model: Any) -> Tensor:
            if self.encode_once:
                return model.encoder(sources)[0].repeat_interleave(settings.samples, 0)
            return model.encoder(sources.repeat_interleave(settings.samples, 0))[0]

        def log_probs_of(model: Any, encoded: Tensor) -> Tensor:
            output = model(
                encoder_outputs=(encoded,), decoder_input_ids=written[:, :-1], use_cache=False
            )
            return (output.logits.float() / settings.temperature).log_softmax(-1)

        encoded = encode(self.model)
        log_probs = log_probs_of(self.model, encoded)
        losses = -advantages * log_probs.gather(-1, written[:, 1:, None])[..., 0]
        if self.anchor:
            encoded = encoded if settings.freeze_encoder else encode(self.anchor)
            anchored = log_probs_of(self.anchor, encoded)
            losses = losses + settings.kl_weight * kl_divergence(log_probs, anchored)
        return losses.mean()
