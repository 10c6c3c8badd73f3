"""The incremental decoders under every search: one token per row and step."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor
from transformers import Cache, DynamicCache, EncoderDecoderCache, LogitsProcessorList
from transformers.modeling_outputs import BaseModelOutput

from tether.summarization.generation.cache import PreallocatedLayer
from tether.summarization.model.attention import Groups, Layout
from tether.summarization.model.encoder import Prompts
from tether.summarization.model.policy import Policy
from tether.summarization.model.seq2seq import Seq2Seq

# Dropping finished documents copies the rest, so wait until only this share is still in use.
_DOCUMENTS_IN_USE = 0.75


class Decoder(ABC):
    """Holds the rows being written."""

    def __init__(self, model: Seq2Seq, prompts: Prompts) -> None:
        self._model = model
        self._documents = prompts.states
        self._mask = prompts.mask
        self._document_of_row = prompts.document_of_row
        self._tokens = torch.full_like(prompts.document_of_row, model.start_token)[:, None]

    @property
    def written(self) -> Tensor:
        """The tokens so far, [rows, length]."""
        return self._tokens[:, 1:]

    @abstractmethod
    def next_logits(self) -> Tensor:
        """Return [rows, vocabulary]. Call it, or `next_log_probs`, once before each `append`."""

    def next_log_probs(self, rules: LogitsProcessorList | None = None) -> Tensor:
        """Return log-probabilities, after any of transformers' rules."""
        log_probs = self.next_logits().log_softmax(-1)
        return rules(self._tokens, log_probs) if rules else log_probs  # type: ignore[arg-type]

    def append(self, tokens: Tensor, rows: Tensor | None = None) -> None:
        """Add a token to each row or, given `rows`, go on with only those, one token each.

        Rows may repeat.
        """
        if rows is not None:
            self._tokens, self._document_of_row = self._tokens[rows], self._document_of_row[rows]
            self._select(rows)
        self._tokens = torch.cat([self._tokens, tokens[:, None]], dim=1)

    @abstractmethod
    def _select(self, rows: Tensor) -> None:
        """Rearrange the cache."""


class PlainDecoder(Decoder):
    """Serves any architecture, with a copy of the document for each row."""

    _cache: Cache | None = None

    def next_logits(self) -> Tensor:
        """Run the stock model."""
        output = self._model.model(
            encoder_outputs=BaseModelOutput(self._documents[self._document_of_row]),
            attention_mask=self._mask[self._document_of_row].long(),
            decoder_input_ids=self._tokens[:, -1:],
            cache=self._cache,
            use_cache=True,
        )
        self._cache = output.cache
        return output.logits[:, -1].float()

    def _select(self, rows: Tensor) -> None:
        if self._cache is not None:
            self._cache.batch_select_indices(rows)


class SharingDecoder(Decoder):
    """Shares a document's keys and values among its rows. A row that stays put costs nothing."""

    def __init__(self, model: Seq2Seq, prompts: Prompts, max_tokens: int) -> None:
        super().__init__(model, prompts)
        config = model.model.config
        depth = getattr(config, "num_decoder_layers", None) or config.decoder_layers
        self._layers = [PreallocatedLayer(max_tokens) for _ in range(depth)]
        self._cache = EncoderDecoderCache(Cache(layers=list(self._layers)), DynamicCache())
        self._layout = self._lay_out()

    def next_logits(self) -> Tensor:
        """Run the stock model, whose attention is ours."""
        output = self._model.model(
            encoder_outputs=(self._documents,),
            decoder_input_ids=self._tokens[:, -1:],
            cache=self._cache,
            use_cache=True,
            layout=self._layout,
        )
        return output.logits[:, -1].float()

    def _select(self, rows: Tensor) -> None:
        [moved] = torch.where(rows != torch.arange(len(rows), device=rows.device))
        for layer in self._layers:
            layer.copy_rows(rows[moved], moved)
        in_use, renumbered = self._document_of_row.unique(return_inverse=True)
        if len(in_use) <= _DOCUMENTS_IN_USE * len(self._mask):
            self._cache.cross_attention_cache.batch_select_indices(in_use)
            self._mask, self._document_of_row = self._mask[in_use], renumbered
        self._layout = self._lay_out()

    def _lay_out(self) -> Layout:
        return Layout(Groups(self._document_of_row, len(self._mask)), self._mask)


class PolicyDecoder(SharingDecoder):
    """Also shows a policy the signals of each row's request."""

    def __init__(self, policy: Policy, prompts: Prompts, max_tokens: int) -> None:
        super().__init__(policy, prompts, max_tokens)
        self._policy = policy
        self._signals = policy.start_signals(prompts)
        self._bias = policy.causal_bias(max_tokens)

    def next_logits(self) -> Tensor:
        """Run the policy's own pass over the blocks."""
        place = self._cache.get_seq_length()
        bias = self._bias[:, :, place : place + 1, : place + 1].contiguous()
        hidden = self._policy.decode(
            self._tokens[:, -1], self._signals, self._documents, self._layout, bias, self._cache
        )
        return self._policy.logits(hidden)

    def append(self, tokens: Tensor, rows: Tensor | None = None) -> None:
        """Move the signals on too."""
        super().append(tokens, rows)
        states = self._signals if rows is None else [state[rows] for state in self._signals]
        self._signals = self._policy.advance_signals(states, tokens)


def start_decoder(model: Seq2Seq, prompts: Prompts, max_tokens: int) -> Decoder:
    """Return the fastest decoder that serves the model."""
    if isinstance(model, Policy):
        return PolicyDecoder(model, prompts, max_tokens)
    if model.shares_documents:
        return SharingDecoder(model, prompts, max_tokens)
    return PlainDecoder(model, prompts)


def fill_gaps(keep: Tensor) -> Tensor:
    """Return the places where `keep` holds, ordered so that as many as possible stay put."""
    count = int(keep.sum())
    order = torch.arange(count, device=keep.device)
    order[~keep[:count]] = count + keep[count:].nonzero()[:, 0]
    return order
