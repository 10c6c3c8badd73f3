"""Attention over real tokens only, plugged into transformers' attention interface."""

from typing import Any

from torch import Tensor, nn
from transformers import AttentionInterface

from tether.kernels.attention import Attention, merge
from tether.summarization.model.layouts import Layout, Reading

IMPLEMENTATION = "tether"


def packed_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    scaling: float,
    dropout: float,
    layout: Layout,
    position_bias: Tensor | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """Attend as the stock model would on a padded batch with repeated documents."""
    attend = Attention(scaling, dropout)
    if isinstance(layout, Reading):
        return layout.within(attend, query, key, value, module.is_causal), None
    if module.is_causal and not layout.prompts:
        return layout.to_past(attend, query, key, value, position_bias), None

    layer = module.layer_idx
    keys, values = layout.prompts[2 * layer : 2 * layer + 2] if layout.prompts else (key, value)
    if layout.seen is not None:
        weights = layout.to_documents(
            lambda q, k, _, bias, __: attend.scores(q, k, bias).softmax(-1), query, keys, values
        )
        layout.seen.append(weights[:, 0].mean(1))
    if not layout.prompts:
        return layout.to_documents(attend, query, keys, values), None
    # One softmax spans the prompt, which rows share, and each row's own past.
    shared = layout.to_documents(attend.with_mass, query, keys, values)
    return merge(shared, layout.to_past(attend.with_mass, query, key, value, None)), None


def use_our_attention(model: nn.Module) -> None:
    """Switch a model over. T5's two halves each have a config of their own."""
    for module in model.modules():
        if config := getattr(module, "config", None):
            config._attn_implementation = IMPLEMENTATION


AttentionInterface.register(IMPLEMENTATION, packed_attention)
