"""The fast route: real tokens only, and one copy of a document for all rows that answer it."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import Cache, EncoderDecoderCache, PreTrainedTokenizerBase

from tether.summarization.model.attention import use_our_attention
from tether.summarization.model.cache import DocumentLayer, PastCache
from tether.summarization.model.encoder import Prompts
from tether.summarization.model.layouts import Forcing, Groups, Reading, Stepping, Writing
from tether.summarization.model.policy import Stepper
from tether.summarization.model.predictions import Predictions
from tether.summarization.model.transformer import TransformerPolicy

# Dropping finished documents copies the rest, so wait until only this share is still in use.
_DOCUMENTS_IN_USE = 0.75
# Not -inf: a prompt of one token shares none, and a softmax over nothing would be NaN.
_MASKED = -1e30


class PackedPolicy(TransformerPolicy):
    """A model that works with our attention. Inputs are [tokens, 1], each with its `places`."""

    def __init__(self, model: Any, tokenizer: PreTrainedTokenizerBase) -> None:
        super().__init__(model, tokenizer)
        use_our_attention(model)

    @abstractmethod
    def read(self, inputs: Tensor, places: Tensor, layout: Reading) -> Tensor:
        """Return the encoding of each token of some documents."""

    @abstractmethod
    def decode(
        self,
        inputs: Tensor,
        places: Tensor,
        encoded: Tensor | None,
        layout: Writing,
        cache: Cache | None,
    ) -> Tensor:
        """Return [tokens, 1, width]."""

    def encode(self, documents: list[Tensor]) -> list[Tensor]:
        """Read the documents end to end."""
        lengths = list(map(len, documents))
        places = torch.cat([torch.arange(length, device=self.device) for length in lengths])
        encoded = self.read(torch.cat(documents)[:, None], places, Reading(lengths))
        return list(encoded.split(lengths))

    def unpack(self, prompts: Prompts) -> "_Documents":
        """Put the documents end to end.

        A decoder-only model leaves the last token of each to the summary's row, with its signals.
        """
        if self.has_encoder:
            lengths, firsts = list(map(len, prompts.encoded)), 0 * prompts.document_of_row
            return _Documents(lengths, firsts, torch.cat(prompts.encoded), ())
        shared = [encoded[:-1] for encoded in prompts.encoded]
        firsts = prompts.mask.sum(1)[prompts.document_of_row] - 1
        return _Documents(list(map(len, shared)), firsts, None, torch.cat(shared).unbind(1))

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
        lengths, firsts, encoded, keys_and_values = self.unpack(prompts)
        row, place = real.nonzero().unbind(1)
        documents, counts = prompts.document_of_row[row].unique_consecutive(return_counts=True)
        rows = Groups(row, len(inputs))
        layout = Forcing(
            rows, lengths, documents.tolist(), counts.tolist(), prompts=keys_and_values
        )
        return self.run(inputs[real], offsets, firsts[row] + place, encoded, layout, None)

    def stepper(self, prompts: Prompts, max_tokens: int, with_attention: bool) -> Stepper:
        """Begin to write."""
        return _PackedStepper(self, prompts, max_tokens, with_attention)


class _Documents(NamedTuple):
    lengths: list[int]
    first_place_of_row: Tensor
    encoded: Tensor | None
    keys_and_values: tuple[Tensor, ...]


class _PackedStepper(Stepper):
    """A row that stays put costs nothing."""

    def __init__(
        self, policy: PackedPolicy, prompts: Prompts, max_tokens: int, with_attention: bool
    ) -> None:
        self._policy = policy
        self._with_attention = with_attention
        self._document_of_row = prompts.document_of_row
        lengths, self._places, self._encoded, keys_and_values = policy.unpack(prompts)
        mask = prompts.mask if policy.has_encoder else prompts.mask[:, 1:]
        places = Groups(mask.nonzero()[:, 0], len(mask))
        self._layout = Stepping(
            Groups(self._document_of_row, len(mask)),
            None if min(lengths) == max(lengths) else _MASKED * ~mask[:, None, None],
            prompts=[places.spread(part).contiguous() for part in keys_and_values],
        )
        self._past = PastCache(len(policy.blocks), len(prompts), max_tokens, policy.device)
        self._cross = Cache(layers=[DocumentLayer(places) for _ in policy.blocks])
        both = EncoderDecoderCache(self._past, self._cross)
        self._cache = both if policy.has_encoder else self._past

    def step(self, tokens: Tensor, offsets: Tensor | None) -> Predictions:
        layout = replace(self._layout, seen=[]) if self._with_attention else self._layout
        found = self._policy.run(tokens, offsets, self._places, self._encoded, layout, self._cache)
        self._places = self._places + 1
        return replace(found, attention=torch.stack(layout.seen).mean(0)) if layout.seen else found

    def select(self, rows: Tensor) -> None:
        self._past.select(rows)
        self._places, documents = self._places[rows], self._document_of_row[rows]
        if torch.equal(documents, self._document_of_row):
            return
        layout, held = self._layout, self._layout.documents.shape[0]
        in_use, renumbered = documents.unique(return_inverse=True)
        if len(in_use) <= _DOCUMENTS_IN_USE * held:
            self._cross.batch_select_indices(in_use)
            padding = None if layout.padding is None else layout.padding[in_use]
            layout = replace(layout, padding=padding, prompts=[p[in_use] for p in layout.prompts])
            documents, held = renumbered, len(in_use)
        self._document_of_row = documents
        self._layout = replace(layout, documents=Groups(documents, held))
