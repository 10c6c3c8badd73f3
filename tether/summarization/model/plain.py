"""The plain route, for any other architecture: the stock model, with a document for each row."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutput

from tether.errors import TetherError
from tether.summarization.model.encoder import Prompts, pad
from tether.summarization.model.policy import Stepper
from tether.summarization.model.predictions import Predictions
from tether.summarization.model.transformer import TransformerPolicy


class PlainPolicy(TransformerPolicy):
    """Calls nothing but the model's own `forward`."""

    tokens_read_at_once = 1  # On a CPU, one document fills the model and needs no padding.

    def encode(self, documents: list[Tensor]) -> list[Tensor]:
        """Run the encoder. Without one, each row reads its prompt itself."""
        if not self.has_encoder:
            return documents
        tokens, mask = pad(documents)
        states = self.model.get_encoder()(input_ids=tokens, attention_mask=mask).last_hidden_state
        return [row[: len(document)] for row, document in zip(states, documents, strict=True)]

    def predict(
        self, prompts: Prompts, inputs: Tensor, real: Tensor, offsets: Tensor | None
    ) -> Predictions:
        """Predict what follows each real place of padded inputs."""
        if offsets is not None:
            offsets = offsets.new_zeros(*real.shape, offsets.shape[1]).index_put((real,), offsets)
        return Predictions(_PlainStepper(self, prompts).read(inputs, offsets, real)[real])

    def stepper(self, prompts: Prompts, max_tokens: int, with_attention: bool) -> Stepper:
        """Begin to write."""
        if with_attention:
            kind = self.model.config.model_type
            raise TetherError(
                f"coverage_penalty: Tether cannot see the attention of {kind} models."
            )
        return _PlainStepper(self, prompts)


class _PlainStepper(Stepper):
    def __init__(self, policy: PlainPolicy, prompts: Prompts) -> None:
        self._policy = policy
        self._cache: Any = None
        self._states = prompts.padded()[prompts.document_of_row]
        self._mask = prompts.mask[prompts.document_of_row].long()
        if not policy.has_encoder:
            # Move the padding to the left, and leave the last token to the first step.
            order = self._mask.argsort(dim=1, stable=True)[:, :-1]
            self._states, self._mask = self._states.gather(1, order), self._mask.gather(1, order)

    def read(self, inputs: Tensor, offsets: Tensor | None, real: Tensor | None = None) -> Tensor:
        """Return the logits after each of [rows, places]. Without `real`, more will follow."""
        count = inputs.shape[1]
        if self._policy.has_encoder:
            given = {"encoder_outputs": BaseModelOutput(self._states), "decoder_input_ids": inputs}
        else:
            new = torch.ones_like(inputs) if real is None else real.long()
            self._mask = torch.cat([self._mask, new], dim=1)
            if self._cache is None:
                inputs = torch.cat([self._states, inputs], dim=1)
                if offsets is not None:
                    offsets = nn.functional.pad(offsets, (0, 0, self._states.shape[1], 0))
            places = (self._mask.cumsum(1) - 1).clamp(min=0)[:, -inputs.shape[1] :]
            given = {"input_ids": inputs, "position_ids": places, "logits_to_keep": count}
        with self._policy.steered(offsets):
            output = self._policy.model(
                **given, attention_mask=self._mask, cache=self._cache, use_cache=real is None
            )
        self._cache = output.cache
        logits: Tensor = output.logits[:, -count:]
        return logits

    def step(self, tokens: Tensor, offsets: Tensor | None) -> Predictions:
        logits = self.read(tokens[:, None], None if offsets is None else offsets[:, None])
        return Predictions(logits[:, 0])

    def select(self, rows: Tensor) -> None:
        self._states, self._mask = self._states[rows], self._mask[rows]
        self._cache.reorder_cache(rows)
