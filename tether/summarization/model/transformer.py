"""What all of transformers' models share, be they encoder-decoder or decoder-only."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import PreTrainedTokenizerBase

from tether.errors import TetherError
from tether.summarization.model.encoder import Encodings, Prompts
from tether.summarization.model.policy import Policy
from tether.summarization.settings import MAX_DOCUMENT_TOKENS, WindowSettings

SIGNAL_GAIN = 0.3
# The cue on which GPT-2 learned to summarize.
DECODER_ONLY_SUFFIX = "\nTL;DR:"


class TransformerPolicy(Policy):
    """Signals reach it as one vector before each block of its decoder, and one after the last.

    A decoder-only model reads all but the last token of its prompt without them, so that part
    serves as an encoding that every request and sample can share.
    """

    def __init__(self, model: Any, tokenizer: PreTrainedTokenizerBase) -> None:
        super().__init__(model, tokenizer)
        self.has_encoder: bool = model.config.is_encoder_decoder
        ids = model.generation_config
        start, end = ids.decoder_start_token_id, ids.eos_token_id
        self._start_token = ids.bos_token_id if start is None else start
        ends = end if isinstance(end, list) else [end]
        # A chat model lists several, and its tokenizer names the one that ends a turn.
        self.end_token = tokenizer.eos_token_id if tokenizer.eos_token_id in ends else ends[0]
        if "t5" in model.config.model_type:
            self.rate_share = 1.0
        self.windows = self._usual_windows()

    @cached_property
    def blocks(self) -> nn.ModuleList:
        """The decoder's blocks."""
        lists = (m for m in self.model.get_decoder().modules() if isinstance(m, nn.ModuleList))
        return next(lists)

    @property
    def sizes(self) -> tuple[int, int]:
        """The number of logits, and the size of the signals' vectors."""
        width = self.model.config.get_text_config(decoder=True).hidden_size
        return len(self.model.get_output_embeddings().weight), (len(self.blocks) + 1) * width

    def positions(self, side: str) -> list[int]:
        """Return the limits, if any, on the tokens of the "encoder" or the "decoder"."""
        names = ("max_position_embeddings", f"max_{side}_position_embeddings")
        limits = [limit for name in names if (limit := getattr(self.model.config, name, None))]
        shares_them = side == "decoder" and not self.has_encoder
        return [limit - shares_them * self.windows.max_document_tokens for limit in limits]

    def freeze(self, encoder: bool, blocks: int = 0) -> None:
        """Fix the encoder with the embeddings, and the decoder's lowest blocks. Free the rest."""
        if blocks > len(self.blocks):
            raise TetherError(f"freeze_blocks: the decoder has only {len(self.blocks)} blocks.")
        self.model.requires_grad_(True)
        self.blocks[:blocks].requires_grad_(False)
        self.encodings = Encodings(are_kept=encoder and self.has_encoder)
        if encoder and self.has_encoder:
            self.model.get_encoder().requires_grad_(False)
        elif encoder:
            for module in self.model.modules():
                if isinstance(module, nn.Embedding):
                    module.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        """Keep dropout out of an encoder whose results are kept."""
        super().train(mode)
        if self.encodings.are_kept and self.model.config.is_encoder_decoder:
            self.model.get_encoder().eval()
        return self

    def first_inputs(self, prompts: Prompts) -> Tensor:
        """Return the start token, or else the last token of each row's prompt."""
        if self.has_encoder:
            return torch.full_like(prompts.document_of_row, self._start_token)
        lasts = prompts.tokens.gather(1, prompts.mask.sum(1, keepdim=True) - 1)
        return lasts[prompts.document_of_row, 0]

    @contextmanager
    def steered(self, offsets: Tensor | None) -> Iterator[None]:
        """Add [rows, places, size] to the decoder's hidden states, for as long as this is open."""
        with ExitStack() as hooks:
            if offsets is not None:
                blocks = self.blocks
                *before, after = offsets.chunk(len(blocks) + 1, dim=-1)
                for block, offset in zip(blocks, before, strict=True):
                    hooks.enter_context(block.register_forward_pre_hook(partial(_steer, offset)))
                hooks.enter_context(blocks[-1].register_forward_hook(partial(_steer, after)))
            yield

    def _usual_windows(self) -> WindowSettings:
        """Return the prefix and the windows that the model's own files state."""
        config, usual = self.model.config, WindowSettings()
        # A tokenizer that states no limit has an astronomical one.
        stated = [limit for limit in [self.tokenizer.model_max_length] if limit < 10**6]
        reads = min([*stated, *self.positions("encoder")], default=usual.max_document_tokens)
        if not self.has_encoder:
            reads -= min(usual.max_summary_tokens, reads // 2)
        task = (getattr(config, "task_specific_params", None) or {}).get("summarization", {})
        return WindowSettings(
            prefix=task.get("prefix") or getattr(config, "prefix", None) or "",
            suffix="" if self.has_encoder else DECODER_ONLY_SUFFIX,
            appended_end=None if self.has_encoder else self.end_token,
            max_document_tokens=min(MAX_DOCUMENT_TOKENS, reads),
        )


def _steer(offset: Tensor, _: nn.Module, *passing: Any) -> Any:
    """Add a signal in units of the hidden state's own size, which grows 25-fold through T5."""
    values = passing[-1]  # A block's arguments or its output, which begin with the hidden state.
    hidden = values if isinstance(values, Tensor) else values[0]
    size = torch.linalg.vector_norm(hidden, dim=-1, keepdim=True)
    hidden = hidden.addcmul(size, offset, value=SIGNAL_GAIN * hidden.shape[-1] ** -0.5)
    return hidden if isinstance(values, Tensor) else (hidden, *values[1:])
