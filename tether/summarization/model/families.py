"""The architectures that take the fast route. Tests hold each equal to the stock model."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from transformers import Cache, PreTrainedTokenizerBase

from tether.summarization.model.cache import PromptLayer
from tether.summarization.model.layouts import Forcing, Layout, Reading, Writing
from tether.summarization.model.packed import PackedPolicy
from tether.summarization.model.plain import PlainPolicy
from tether.summarization.model.transformer import TransformerPolicy


class T5Policy(PackedPolicy):
    """T5, FLAN-T5 and mT5."""

    def read(self, inputs: Tensor, places: Tensor, layout: Reading) -> Tensor:
        """Run the encoder."""
        encoder, longest = self.model.encoder, max(layout.lengths)
        bias = _biases(encoder)(longest, longest).contiguous()
        layout = replace(layout, biases=[bias[..., :n, :n] for n in layout.lengths])
        return _run_blocks(encoder, inputs, position_bias=bias, layout=layout)

    def decode(
        self,
        inputs: Tensor,
        places: Tensor,
        encoded: Tensor | None,
        layout: Writing,
        cache: Cache | None,
    ) -> Tensor:
        """Run the decoder."""
        decoder = self.model.decoder
        past = 0 if cache is None else cache.get_seq_length()
        new = layout.summaries.shape[1] if isinstance(layout, Forcing) else 1
        bias = _biases(decoder)(new, past + new, past_seen_tokens=past)
        future = bias.new_full(bias.shape[2:], -torch.inf).triu_(past + 1)
        hidden = _run_blocks(
            decoder,
            inputs,
            position_bias=(bias + future).contiguous(),
            encoder_hidden_states=encoded,
            encoder_decoder_position_bias=0.0,  # T5 has none, and would allocate zeros.
            cache=cache,
            layout=layout,
        )
        is_scaled = getattr(self.model.config, "scale_decoder_outputs", False)  # mT5 never is.
        return hidden * hidden.shape[-1] ** -0.5 if is_scaled else hidden


def _biases(stack: Any) -> Any:
    return stack.block[0].layer[0].SelfAttention.compute_bias


def _run_blocks(stack: Any, inputs: Tensor, **arguments: Any) -> Tensor:
    """Stand in for T5's own `forward`, which would take every token for a first one."""
    hidden: Tensor = stack.dropout(stack.embed_tokens(inputs))
    for block in stack.block:
        hidden, *_ = block(hidden, **arguments)
    return stack.dropout(stack.final_layer_norm(hidden))


class BartPolicy(PackedPolicy):
    """BART, mBART and Pegasus."""

    def read(self, inputs: Tensor, places: Tensor, layout: Reading) -> Tensor:
        """Run the encoder."""
        return _run_at(places, self.model.get_encoder(), input_ids=inputs, layout=layout)

    def decode(
        self,
        inputs: Tensor,
        places: Tensor,
        encoded: Tensor | None,
        layout: Writing,
        cache: Cache | None,
    ) -> Tensor:
        """Run the decoder."""
        return _run_at(
            places,
            self.model.get_decoder(),
            input_ids=inputs,
            encoder_hidden_states=encoded,
            cache=cache,
            use_cache=cache is not None,
            layout=layout,
        )


def _run_at(places: Tensor, stack: Any, **arguments: Any) -> Tensor:
    """Run a half of BART with each token's own position, in place of the one that it assumes."""

    def embed(module: nn.Module, given: Any, _: Tensor) -> Any:
        return module.forward(*given, position_ids=places).view(len(places), 1, -1)

    with stack.embed_positions.register_forward_hook(embed):
        hidden: Tensor = stack(**arguments).last_hidden_state
    return hidden


class DecoderOnlyPolicy(PackedPolicy):
    """GPT-2 and the Llama kind. A prompt's encoding is the keys and values of every layer."""

    def read(self, inputs: Tensor, places: Tensor, layout: Reading) -> Tensor:
        """Return [tokens, keys and values of each layer, heads, 1, size]."""
        cache: Any = Cache(layer_class_to_replicate=PromptLayer)
        self.decode(inputs, places, None, layout, cache)
        return torch.stack([part for one in cache.layers for part in (one.keys, one.values)], dim=1)

    def decode(
        self,
        inputs: Tensor,
        places: Tensor,
        encoded: Tensor | None,
        layout: Layout,
        cache: Cache | None,
    ) -> Tensor:
        """Run the stock decoder."""
        hidden: Tensor = self.model.get_decoder()(
            input_ids=inputs,
            position_ids=places[:, None],
            cache=cache,
            use_cache=cache is not None,
            layout=layout,
        ).last_hidden_state
        return hidden


FAMILIES: dict[str, type[TransformerPolicy]] = {
    **dict.fromkeys(("t5", "mt5"), T5Policy),
    **dict.fromkeys(("bart", "mbart", "pegasus"), BartPolicy),
    **dict.fromkeys(("gpt2", "llama", "qwen2", "qwen3"), DecoderOnlyPolicy),
}


def policy_for(model: Any, tokenizer: PreTrainedTokenizerBase) -> TransformerPolicy:
    """Wrap a model in the fastest policy that serves it."""
    is_local = getattr(model.config, "use_sliding_window", False)
    kind = PlainPolicy if is_local else FAMILIES.get(model.config.model_type, PlainPolicy)
    return kind(model, tokenizer)
