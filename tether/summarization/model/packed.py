"""The fast route: real tokens only, and one copy of a document for all rows that answer it."""

from abc import abstractmethod
from typing import Any

import torch
from torch import Tensor
from transformers import Cache, DynamicCache, EncoderDecoderCache, PreTrainedTokenizerBase

from tether.summarization.model.attention import Groups, Layout, use_our_attention
from tether.summarization.model.cache import PreallocatedLayer
from tether.summarization.model.encoder import Prompts
from tether.summarization.model.policy import Stepper
from tether.summarization.model.predictions import Predictions
from tether.summarization.model.transformer import TransformerPolicy

# Dropping finished documents copies the rest, so wait until only this share is still in use.
_DOCUMENTS_IN_USE = 0.75


class PackedPolicy(TransformerPolicy):
    """A model whose decoder works with our attention."""

    def __init__(self, model: Any, tokenizer: PreTrainedTokenizerBase) -> None:
        super().__init__(model, tokenizer)
        use_our_attention(model.get_decoder())

    @abstractmethod
    def decode(
        self,
        inputs: Tensor,
        places: Tensor,
        documents: list[Tensor],
        layout: Layout,
        cache: Cache | None,
    ) -> Tensor:
        """Return [tokens, 1, width] for inputs of [tokens, 1], which have these positions."""

    def unpack(self, prompts: Prompts) -> tuple[list[Tensor], Tensor, Tensor]:
        """Return the documents as `decode` takes them, their mask, and each row's first place."""
        return [prompts.states], prompts.mask, torch.zeros_like(prompts.document_of_row)

    def run(self, inputs: Tensor, offsets: Tensor | None, *rest: Any) -> Predictions:
        """Decode packed tokens under their signals."""
        with self.steered(None if offsets is None else offsets[:, None]):
            hidden = self.decode(inputs[:, None], *rest)[:, 0]
        bias = getattr(self.model, "final_logits_bias", None)
        return Predictions(hidden, self.model.get_output_embeddings().weight, bias)

    def predict(
        self, prompts: Prompts, inputs: Tensor, real: Tensor, offsets: Tensor | None
    ) -> Predictions:
        """Predict what follows each real place of padded inputs."""
        documents, mask, firsts = self.unpack(prompts)
        row, place = real.nonzero().unbind(1)
        by_document = Groups(prompts.document_of_row[row], len(mask))
        layout = Layout(by_document, mask, Groups(row, len(inputs)))
        return self.run(inputs[real], offsets, firsts[row] + place, documents, layout, None)

    def stepper(self, prompts: Prompts, max_tokens: int, with_attention: bool) -> Stepper:
        """Begin to write."""
        return _PackedStepper(self, prompts, max_tokens, with_attention)


class _PackedStepper(Stepper):
    """A row that stays put costs nothing."""

    def __init__(
        self, policy: PackedPolicy, prompts: Prompts, max_tokens: int, with_attention: bool
    ) -> None:
        self._policy = policy
        self._with_attention = with_attention
        self._documents, self._mask, self._places = policy.unpack(prompts)
        self._document_of_row = prompts.document_of_row
        self._groups = Groups(self._document_of_row, len(self._mask))
        self._layers = [PreallocatedLayer(max_tokens) for _ in policy.blocks]
        self._cross = DynamicCache()
        own = Cache(layers=list(self._layers))
        self._cache = EncoderDecoderCache(own, self._cross) if policy.has_encoder else own

    def step(self, tokens: Tensor, offsets: Tensor | None) -> Predictions:
        layout = Layout(self._groups, self._mask, seen=[] if self._with_attention else None)
        found = self._policy.run(
            tokens, offsets, self._places, self._documents, layout, self._cache
        )
        self._places = self._places + 1
        if not layout.seen:
            return found
        attention = torch.stack(layout.seen).mean(0)
        return Predictions(found.hidden, found.weight, found.bias, attention=attention)

    def select(self, rows: Tensor) -> None:
        self._places, self._document_of_row = self._places[rows], self._document_of_row[rows]
        [moved] = torch.where(rows != torch.arange(len(rows), device=rows.device))
        for layer in self._layers:
            layer.copy_rows(rows[moved], moved)
        in_use, renumbered = self._document_of_row.unique(return_inverse=True)
        if len(in_use) <= _DOCUMENTS_IN_USE * len(self._mask):
            self._cross.batch_select_indices(in_use)
            self._documents = [part[in_use] for part in self._documents]
            self._mask, self._document_of_row = self._mask[in_use], renumbered
        self._groups = Groups(self._document_of_row, len(self._mask))
