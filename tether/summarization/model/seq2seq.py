"""Any of transformers' encoder-decoder models, as the engine sees it."""

from copy import copy
from functools import cached_property
from typing import Any, cast

import torch
from torch import nn
from transformers import GenerationConfig, PreTrainedTokenizerBase

from tether.summarization.controls import Controls
from tether.summarization.model.attention import IMPLEMENTATION
from tether.summarization.model.encoder import DocumentEncoder
from tether.summarization.model.linear import speed_up_linear_layers
from tether.summarization.model.vocabulary import Vocabulary
from tether.summarization.settings import WindowSettings

T5_FAMILY = ("t5", "mt5")
# The decoders that are tested to work with our attention, which shares a document among its rows.
SHARING = (*T5_FAMILY, "bart", "mbart", "pegasus")


class Seq2Seq(nn.Module):
    """A model with its tokenizer and its windows. It takes over the model it is given."""

    def __init__(self, model: Any, tokenizer: PreTrainedTokenizerBase) -> None:
        super().__init__()
        self.model = model
        self.tokenizer = tokenizer
        self.encoder = DocumentEncoder(model.get_encoder())
        self.windows = WindowSettings()
        self.controls: Controls | None = None
        # What a model's makers ask of decoding. The models that Tether trains run without.
        self.advice = GenerationConfig()
        ids = model.generation_config
        start, end = ids.decoder_start_token_id, ids.eos_token_id
        self.start_token: int = ids.bos_token_id if start is None else start
        self.end_token: int = end[0] if isinstance(end, list) else end
        self.shares_documents = model.config.model_type in SHARING
        if self.shares_documents:
            _use_our_attention(model.get_decoder())
        speed_up_linear_layers(model)
        self.eval()

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return cast("torch.device", self.model.device)

    def positions(self, side: str) -> list[int]:
        """Return the limits, if any, on the tokens of the "encoder" or the "decoder"."""
        names = ("max_position_embeddings", f"max_{side}_position_embeddings")
        return [limit for name in names if (limit := getattr(self.model.config, name, None))]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The tables with which words are counted."""
        size = len(self.model.get_output_embeddings().weight)
        return Vocabulary(self.tokenizer, size).to(self.device)


def _use_our_attention(decoder: Any) -> None:
    config = copy(decoder.config)  # The encoder may share it, and keeps its own attention.
    config._attn_implementation = IMPLEMENTATION
    for module in decoder.modules():
        if hasattr(module, "config"):
            module.config = config
