"""The policy: a transformers T5 whose decoder also reads the signals of a request."""

from collections.abc import Sequence
from functools import reduce
from itertools import chain
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import Cache, PreTrainedTokenizerBase

from tether.summarization.controls import Controls
from tether.summarization.model.attention import Groups, Layout
from tether.summarization.model.encoder import Prompts
from tether.summarization.model.seq2seq import Seq2Seq
from tether.summarization.model.signals import Signal, build_signals

Sequences = Sequence[Sequence[int]]

SIGNAL_GAIN = 0.3


class Policy(Seq2Seq):
    """Gives the distribution of a summary's next token, for generation and for training."""

    def __init__(self, model: Any, tokenizer: PreTrainedTokenizerBase) -> None:
        super().__init__(model, tokenizer)
        self.signals = nn.ModuleDict()

    @property
    def output_weight(self) -> Tensor:
        """The matrix that turns hidden states into logits, [vocabulary, width]."""
        return cast("Tensor", self.model.lm_head.weight)

    def add_controls(self, controls: Controls) -> None:
        """Give the policy an untrained signal for each control."""
        self.controls = controls
        # One vector goes in before each block, and one after the last.
        size = (len(self.model.decoder.block) + 1) * self.output_weight.shape[1]
        signals = build_signals(controls, self.vocabulary, size)
        self.signals = nn.ModuleDict(signals).to(self.device)

    def start_signals(self, prompts: Prompts) -> list[Tensor]:
        """Return each signal's state before the first token."""
        return [signal.start(prompts.requests) for signal in self._signals()]

    def advance_signals(self, states: list[Tensor], tokens: Tensor) -> list[Tensor]:
        """Return each signal's state after one more token."""
        pairs = zip(self._signals(), states, strict=True)
        return [signal.advance(state, tokens) for signal, state in pairs]

    def decode(
        self,
        inputs: Tensor,
        signal_states: list[Tensor],
        documents: Tensor,
        layout: Layout,
        position_bias: Tensor,
        cache: Cache | None = None,
    ) -> Tensor:
        """Return the hidden state after each packed input token, [tokens, width]."""
        decoder = self.model.decoder
        hidden: Tensor = decoder.dropout(decoder.embed_tokens(inputs))[:, None]
        pairs = zip(self._signals(), signal_states, strict=True)
        vectors = [signal(state)[:, None] for signal, state in pairs]
        offsets = iter(reduce(torch.add, vectors).split(hidden.shape[-1], -1) if vectors else ())
        for block in decoder.block:
            hidden, *_ = block(
                _steer(hidden, next(offsets, None)),
                position_bias=position_bias,
                encoder_hidden_states=documents,
                encoder_decoder_position_bias=0.0,  # T5 has none, and would allocate zeros.
                cache=cache,
                layout=layout,
            )
        hidden = decoder.final_layer_norm(_steer(hidden, next(offsets, None)))
        hidden = decoder.dropout(hidden[:, 0])
        is_scaled = getattr(self.model.config, "scale_decoder_outputs", False)  # mT5 never is.
        return hidden * hidden.shape[1] ** -0.5 if is_scaled else hidden

    def logits(self, hidden: Tensor) -> Tensor:
        """Apply the output layer."""
        return cast("Tensor", self.model.lm_head(hidden)).float()

    def teacher_force(self, prompts: Prompts, summaries: Sequences) -> Tensor:
        """Return the hidden state that predicts each token of `pack(summaries)`."""
        shifted = [torch.tensor([self.start_token, *summary[:-1]]) for summary in summaries]
        inputs = pad_sequence(shifted, batch_first=True).to(self.device)
        longest = inputs.shape[1]
        real = torch.arange(longest, device=self.device) < self.lengths(summaries)[:, None]

        steps = [self.start_signals(prompts)]
        for place in range(1, longest):
            steps.append(self.advance_signals(steps[-1], inputs[:, place]))
        states = [torch.stack(trail, dim=1)[real] for trail in zip(*steps, strict=True)]

        row_of_token = real.nonzero()[:, 0]
        layout = Layout(
            documents=Groups(prompts.document_of_row[row_of_token], len(prompts.states)),
            document_mask=prompts.mask,
            summaries=Groups(row_of_token, len(summaries)),
        )
        return self.decode(inputs[real], states, prompts.states, layout, self.causal_bias(longest))

    def pack(self, summaries: Sequences) -> Tensor:
        """Put the tokens of all summaries end to end."""
        tokens = list(chain.from_iterable(summaries))
        return torch.tensor(tokens, dtype=torch.long, device=self.device)

    def lengths(self, summaries: Sequences) -> Tensor:
        """Count each summary's tokens."""
        return torch.tensor([len(summary) for summary in summaries], device=self.device)

    def causal_bias(self, length: int) -> Tensor:
        """Return T5's relative position bias with the future masked, [1, heads, query, key]."""
        first_attention = self.model.decoder.block[0].layer[0].SelfAttention
        bias: Tensor = first_attention.compute_bias(length, length)
        future = torch.ones(length, length, dtype=torch.bool, device=self.device).triu(1)
        return bias.masked_fill(future, -torch.inf).contiguous()

    def _signals(self) -> list[Signal]:
        return cast("list[Signal]", list(self.signals.values()))


def _steer(hidden: Tensor, offset: Tensor | None) -> Tensor:
    """Add a signal in units of the hidden state's own size, which grows 25-fold through T5."""
    if offset is None:
        return hidden
    return hidden + SIGNAL_GAIN * hidden.square().mean(-1, keepdim=True).sqrt() * offset
