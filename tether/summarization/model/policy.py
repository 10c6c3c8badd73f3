"""The policy: any model that gives the distribution of a summary's next token.

A family of models says how it encodes documents, scores whole summaries and takes one step.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import GenerationConfig, PreTrainedTokenizerBase

from tether.chunks import chunks
from tether.kernels.layers import speed_up_layers
from tether.kernels.precision import Copies, computing
from tether.kernels.recompute import recompute_blocks
from tether.summarization.controls import Controls
from tether.summarization.examples import Example, Query
from tether.summarization.model.encoder import Encodings, Prompts, pad
from tether.summarization.model.predictions import Predictions
from tether.summarization.model.vocabulary import Vocabulary
from tether.summarization.settings import WindowSettings
from tether.summarization.signals.panel import Panel
from tether.summarization.signals.signal import Push
from tether.summarization.slots import codec_for
from tether.summarization.windows import Windows

Sequences = Sequence[Sequence[int]]


class Stepper(ABC):
    """What a model remembers of the rows that it is writing."""

    @abstractmethod
    def step(self, tokens: Tensor, offsets: Tensor | None) -> Predictions:
        """Read one more token per row, with the signals' vectors, and predict the next."""

    @abstractmethod
    def select(self, rows: Tensor) -> None:
        """Go on with these rows, which may repeat but are never more than before."""


class Policy(nn.Module, ABC):
    """A model with its tokenizer, windows and signals. It takes over the model it is given."""

    end_token: int
    # The default learning rates are T5's, whose weights are large.
    rate_share = 0.1
    is_pretrained = True
    # On a CPU: enough to fill the products, and few enough that their results stay in its cache.
    tokens_read_at_once = 2048

    def __init__(self, model: Any, tokenizer: PreTrainedTokenizerBase) -> None:
        super().__init__()
        self.model = model
        self.tokenizer = tokenizer
        self.codec = codec_for(tokenizer.backend_tokenizer)
        self.windows = WindowSettings()
        self.precision = "auto"
        self.controls: Controls | None = None
        self.signals = Panel()
        self.encodings = Encodings()
        # What a model's makers ask of decoding. The models that Tether trains run without.
        self.advice = GenerationConfig()
        self.recomputes = False
        self._copies: Copies | None = None
        speed_up_layers(model)
        self.eval()

    @property
    @abstractmethod
    def sizes(self) -> tuple[int, int]:
        """The number of logits, and the size of the signals' vectors."""

    @abstractmethod
    def freeze(self, encoder: bool, blocks: int = 0) -> None:
        """Fix the encoder with the embeddings, and the decoder's lowest blocks. Free the rest."""

    @abstractmethod
    def encode(self, documents: list[Tensor]) -> list[Tensor]:
        """Return what the decoder needs of each place of each document."""

    @abstractmethod
    def first_inputs(self, prompts: Prompts) -> Tensor:
        """Return the token from which each row's first one is predicted."""

    @abstractmethod
    def predict(
        self, prompts: Prompts, inputs: Tensor, real: Tensor, offsets: Tensor | None
    ) -> Predictions:
        """Predict what follows each real place of padded inputs. `offsets` has those only."""

    @abstractmethod
    def stepper(self, prompts: Prompts, max_tokens: int, with_attention: bool) -> Stepper:
        """Begin to write."""

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return next(self.parameters()).device

    @property
    def vocabulary(self) -> Vocabulary:
        """The tables with which words are counted, on the device that the model is on now."""
        return self._vocabulary.to(self.device)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.tokenizer, self.sizes[0])

    def positions(self, side: str) -> list[int]:
        """Return the limits, if any, on the tokens of the "encoder" or the "decoder"."""
        return []

    def computing(self) -> AbstractContextManager[None]:
        """Compute in the policy's precision. No weight may change meanwhile."""
        return computing(self.device, self.precision, self._copies)

    def finalize(self) -> None:
        """Promise that no weight will change again, so that their fast copies can be kept."""
        self._copies = Copies()

    def recompute(self, is_wanted: bool) -> None:
        """Switch gradient checkpointing, which trades time for memory and changes no result."""
        self.recomputes = is_wanted
        recompute_blocks(self.model, is_wanted)

    def add_controls(self, controls: Controls) -> None:
        """Give the policy an untrained signal for each control."""
        self.controls = controls
        self.signals.install(controls, self.codec, self.vocabulary, self.end_token, self.sizes[1])
        self.signals.to(self.device)

    def fitter(self, **changes: Any) -> Windows:
        """Return what turns texts into this model's ids."""
        shows_mentions = bool(self.controls and self.controls.mentions)
        settings = self.windows.model_copy(update=changes)
        return Windows(self.tokenizer.backend_tokenizer, settings, shows_mentions)

    def prompts(self, queries: Sequence[Query]) -> Prompts:
        """Return a row for each query."""
        return self.encodings.prompts(queries, self._encode_each)

    def text(self, query: Query, summary: Sequence[int]) -> str:
        """Return the final text of what was written for a query."""
        return self.codec.decode(summary, query.context)

    def target(self, example: Example) -> list[int]:
        """Return the tokens that supervised training teaches."""
        return example.target.tolist()

    def teacher_force(self, prompts: Prompts, summaries: Sequences) -> Predictions:
        """Predict each token of `pack(summaries)`."""
        inputs, real = pad([torch.tensor([0, *summary[:-1]]) for summary in summaries])
        inputs, real = inputs.to(self.device), real.to(self.device)
        inputs[:, 0] = self.first_inputs(prompts)
        push = self.signals.push(self.signals.trail(prompts.queries, inputs, real))
        return boosted(self.predict(prompts, inputs, real, push.offsets if push else None), push)

    def pack(self, summaries: Sequences) -> Tensor:
        """Put the tokens of all summaries end to end."""
        tokens = list(chain.from_iterable(summaries))
        return torch.tensor(tokens, dtype=torch.long, device=self.device)

    def lengths(self, summaries: Sequences) -> Tensor:
        """Count each summary's tokens."""
        return torch.tensor([len(summary) for summary in summaries], device=self.device)

    def _encode_each(self, sources: list[np.ndarray]) -> list[Tensor]:
        documents = [torch.tensor(source, device=self.device).long() for source in sources]
        if self.device.type != "cpu":
            return self.encode(documents) if documents else []
        # What training keeps must not hang on its batch, which a resumed run may never have seen.
        is_kept_by_training = self.encodings.are_kept and self._copies is None
        most = 1 if is_kept_by_training else self.tokens_read_at_once
        return [encoded for batch in chunks(documents, len, most) for encoded in self.encode(batch)]


def boosted(predictions: Predictions, push: Push | None) -> Predictions:
    """Add the signals' boosts."""
    return replace(predictions, pointed=push.pointed, boosts=push.boosts) if push else predictions
