"""The architectures that take the fast route. Tests hold each equal to the stock model."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn
from transformers import Cache, DynamicCache, PreTrainedTokenizerBase

from tether.summarization.model.attention import Layout
from tether.summarization.model.encoder import Prompts
from tether.summarization.model.packed import PackedPolicy
from tether.summarization.model.plain import PlainPolicy
from tether.summarization.model.transformer import TransformerPolicy


class T5Policy(PackedPolicy):
    """T5, FLAN-T5 and mT5."""

    def decode(
        self,
        inputs: Tensor,
        places: Tensor,
        documents: list[Tensor],
        layout: Layout,
        cache: Cache | None,
    ) -> Tensor:
        """Run the blocks here, as the stock decoder would take every token for a first one."""
        decoder = self.model.decoder
        hidden: Tensor = decoder.dropout(decoder.embed_tokens(inputs))
        bias = self._position_bias(layout, cache)
        for block in decoder.block:
            hidden, *_ = block(
                hidden,
                position_bias=bias,
                encoder_hidden_states=documents[0],
                encoder_decoder_position_bias=0.0,  # T5 has none, and would allocate zeros.
                cache=cache,
                layout=layout,
            )
        hidden = decoder.dropout(decoder.final_layer_norm(hidden))
        is_scaled = getattr(self.model.config, "scale_decoder_outputs", False)  # mT5 never is.
        return hidden * hidden.shape[-1] ** -0.5 if is_scaled else hidden

    def _position_bias(self, layout: Layout, cache: Cache | None) -> Tensor:
        """Return [1, heads, queries, keys], with the future masked."""
        attention = self.model.decoder.block[0].layer[0].SelfAttention
        past = 0 if cache is None else cache.get_seq_length()
        new = layout.summaries.shape[1] if layout.summaries else 1
        bias: Tensor = attention.compute_bias(new, past + new, past_seen_tokens=past)
        future = torch.ones(bias.shape[2:], dtype=torch.bool, device=bias.device).triu(past + 1)
        return bias.masked_fill(future, -torch.inf).contiguous()


class BartPolicy(PackedPolicy):
    """BART, mBART and Pegasus."""

    def decode(
        self,
        inputs: Tensor,
        places: Tensor,
        documents: list[Tensor],
        layout: Layout,
        cache: Cache | None,
    ) -> Tensor:
        """Run the stock decoder, with each token's own position in place of the one it assumes."""
        decoder = self.model.get_decoder()

        def embed(module: nn.Module, arguments: Any, _: Tensor) -> Any:
            return module.forward(*arguments, position_ids=places).view(len(places), 1, -1)

        with decoder.embed_positions.register_forward_hook(embed):
            hidden: Tensor = decoder(
                input_ids=inputs,
                encoder_hidden_states=documents[0],
                cache=cache,
                use_cache=cache is not None,
                layout=layout,
            ).last_hidden_state
        return hidden


class DecoderOnlyPolicy(PackedPolicy):
    """GPT-2 and the Llama kind. A prompt's encoding is the keys and values of every layer."""

    def encode(self, tokens: Tensor, mask: Tensor) -> Tensor:
        """Return [documents, places, keys and values of each layer, heads, size]."""
        cache: Any = DynamicCache()
        self.model.get_decoder()(input_ids=tokens, attention_mask=mask, cache=cache, use_cache=True)
        parts = [part for layer in cache.layers for part in (layer.keys, layer.values)]
        return torch.stack([part.transpose(1, 2) for part in parts], dim=2)

    def unpack(self, prompts: Prompts) -> tuple[list[Tensor], Tensor, Tensor]:
        """Leave out each prompt's last token, which the summary's row reads with its signals."""
        mask = prompts.mask[:, 1:]
        parts = prompts.states[:, :-1].permute(2, 0, 3, 1, 4).contiguous().unbind(0)
        return list(parts), mask, mask.sum(1)[prompts.document_of_row]

    def decode(
        self,
        inputs: Tensor,
        places: Tensor,
        documents: list[Tensor],
        layout: Layout,
        cache: Cache | None,
    ) -> Tensor:
        """Run the stock decoder."""
        hidden: Tensor = self.model.get_decoder()(
            input_ids=inputs,
            position_ids=places[:, None],
            cache=cache,
            use_cache=cache is not None,
            layout=replace(layout, prompts=documents),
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
