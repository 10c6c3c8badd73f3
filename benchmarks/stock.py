"""A peer: an RL step as one writes it with transformers alone. `generate`, then re-score."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForSeq2SeqLM, GenerationConfig

from benchmarks.training import Training, build_task
from benchmarks.workloads import peer_type
from tether.rl.objectives import kl_divergence
from tether.rl.task import trainable
from tether.summarization.model.encoder import pad


class StockLoop:
    """Trains a stock model on Tether's batches, with its terms, estimator and optimizer.

    With `encode_once`, re-scoring encodes each document once rather than once per sample.
    """

    def __init__(self, training: Training, encode_once: bool) -> None:
        self.task = task = build_task(training)
        settings, device = training.settings, task.policy.device
        # Of the task, only the batches and the advantages are needed. Its weights must not count.
        task.policy.model, task.anchor = None, None
        task.policy.__dict__.pop("blocks", None)
        self.encode_once = encode_once
        model = AutoModelForSeq2SeqLM.from_pretrained(training.model, dtype=torch.float32)
        self.model = model.to(device).eval()
        model.get_encoder().requires_grad_(not settings.freeze_encoder)
        frozen = {id(weight): weight for weight in model.parameters() if not weight.requires_grad}
        self.anchor = deepcopy(model, frozen).requires_grad_(False) if settings.kl_weight else None
        self.optimizer = torch.optim.Adam(trainable(model), settings.learning_rate, fused=True)
        model.generation_config = GenerationConfig(
            do_sample=True,
            top_k=0,
            temperature=settings.temperature,
            num_return_sequences=settings.samples,
            max_new_tokens=training.summary_tokens,
            decoder_start_token_id=model.config.decoder_start_token_id,
            eos_token_id=task.policy.end_token,
            pad_token_id=model.config.pad_token_id,
        )

    def step(self, number: int) -> None:
        """Sample, judge, re-score and update."""
        task, device = self.task, self.model.device
        batch = task.examples(number - 1)
        sources, mask = pad([torch.tensor(e.source, device=device).long() for e in batch])
        self.optimizer.zero_grad()
        cast = torch.autocast(device.type, torch.bfloat16, peer_type() == torch.bfloat16)
        with cast:
            written = self.model.generate(sources, attention_mask=mask.long())
        advantages, metrics = task.advantages(batch, written[:, 1:].tolist())
        with cast:
            loss = self.loss(sources, mask.long(), written, advantages.view(len(written), -1))
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trainable(self.model), task.settings.clip_norm)
        self.optimizer.step()
        task.lagrangian.update(metrics)

    def loss(self, sources: Tensor, mask: Tensor, written: Tensor, advantages: Tensor) -> Tensor:
        """Return the mean loss per token. `written` begins with the decoder's start token."""
        settings = self.task.settings

        def per_sample(rows: Tensor) -> Tensor:
            return rows.repeat_interleave(settings.samples, 0)

        def encode(model: Any) -> Tensor:
            if self.encode_once:
                return per_sample(model.get_encoder()(sources, attention_mask=mask)[0])
            return model.get_encoder()(per_sample(sources), attention_mask=per_sample(mask))[0]

        def log_probs_of(model: Any, encoded: Tensor) -> Tensor:
            output = model(
                encoder_outputs=(encoded,),
                attention_mask=per_sample(mask),
                decoder_input_ids=written[:, :-1],
                use_cache=False,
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


def run_stock(training: Training, encode_once: bool, rounds: Iterator[int]) -> None:
    """Take a step in each round."""
    loop = StockLoop(training, encode_once)
    for number in rounds:
        loop.step(number)
