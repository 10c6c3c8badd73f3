"""The paper's pointer-generator (after See et al., 2017): a GRU that can copy, from scratch."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Self, cast

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence, unpack_sequence
from transformers import PreTrainedTokenizerBase, PreTrainedTokenizerFast

from tether.errors import TetherError
from tether.kernels.recompute import recomputed
from tether.summarization import slots
from tether.summarization.examples import Example, Query
from tether.summarization.model.encoder import Encodings, Prompts
from tether.summarization.model.policy import Policy, Stepper
from tether.summarization.model.predictions import Predictions
from tether.summarization.settings import PointerSettings, WindowSettings

SMALLEST_PROBABILITY = 1e-8


class PointerGenerator(nn.Module):
    """The weights."""

    def __init__(self, settings: PointerSettings, words: int) -> None:
        super().__init__()
        embedding, width = settings.embedding, settings.width
        self.embedding = nn.Embedding(words, embedding)
        nn.init.uniform_(self.embedding.weight, -0.1, 0.1)
        self.encoder = nn.GRU(embedding, width // 2, batch_first=True, bidirectional=True)
        # It reads a word and, beside it, the signals.
        self.decoder = nn.GRU(2 * embedding, width, batch_first=True)
        self.key, self.query = nn.Linear(width, width, bias=False), nn.Linear(width, width)
        self.coverage = nn.Parameter(torch.zeros(width))
        self.energy = nn.Linear(width, 1, bias=False)
        self.mixer, self.output = nn.Linear(2 * width, width), nn.Linear(width, words)
        self.gate = nn.Linear(2 * width + embedding, 1)
        self.dropout = nn.Dropout(settings.dropout)

    def train(self, mode: bool = True) -> Self:
        """Switch dropout alone. cuDNN gives a GRU no gradient in eval mode, which RL runs in."""
        self.dropout.train(mode)
        return self


class PointerPolicy(Policy):
    """Mixes a distribution over its vocabulary with its attention over the document's words."""

    codec: slots.SlotCodec
    model: PointerGenerator
    rate_share = 1.0
    is_pretrained = False
    tokens_read_at_once = 2**16  # A GRU takes one step per place, however many rows it has.

    def __init__(self, settings: PointerSettings, tokenizer: PreTrainedTokenizerBase) -> None:
        words = slots.SlotCodec(tokenizer.backend_tokenizer).first_slot
        super().__init__(PointerGenerator(settings, words), tokenizer)
        self.settings = settings
        self.windows = WindowSettings(prefix="")
        self.end_token = self.codec.end

    @classmethod
    def untrained(cls, settings: PointerSettings, texts: Iterable[str]) -> Self:
        """Return random weights, always the same ones, with a vocabulary from these texts."""
        bare = slots.fit_tokenizer(texts, settings.vocabulary, settings.copying)
        torch.manual_seed(0)
        return cls(settings, PreTrainedTokenizerFast(tokenizer_object=bare))

    @property
    def sizes(self) -> tuple[int, int]:
        """The number of logits, and the size of the signals' vectors."""
        return len(self.tokenizer), self.settings.embedding + self.settings.width

    def freeze(self, encoder: bool, blocks: int = 0) -> None:
        """Fix the encoder with the embeddings, or free them."""
        if blocks:
            raise TetherError("freeze_blocks: the pointer-generator has no blocks.")
        for module in (self.model.embedding, self.model.encoder):
            module.requires_grad_(not encoder)
        self.encodings = Encodings(are_kept=encoder)

    def embed(self, tokens: Tensor) -> Tensor:
        """Look words up. Those outside the vocabulary are read as unknown."""
        known = tokens.masked_fill(tokens >= self.codec.first_slot, self.codec.unknown_word)
        return cast("Tensor", self.model.embedding(known))

    def encode(self, documents: list[Tensor]) -> list[Tensor]:
        """Run the encoder both ways."""
        packed = pack_sequence(list(map(self.embed, documents)), enforce_sorted=False)
        return [states.float() for states in unpack_sequence(self.model.encoder(packed)[0])]

    def first_inputs(self, prompts: Prompts) -> Tensor:
        """Return the start token."""
        return torch.full_like(prompts.document_of_row, self.codec.start)

    def predict(
        self, prompts: Prompts, inputs: Tensor, real: Tensor, offsets: Tensor | None
    ) -> Predictions:
        """Predict what follows each real place of padded inputs."""
        return _Rows.start(self, prompts).read(inputs, real, offsets)

    def stepper(self, prompts: Prompts, max_tokens: int, with_attention: bool) -> Stepper:
        """Begin to write."""
        return _Rows.start(self, prompts)

    def target(self, example: Example) -> list[int]:
        """Teach a rare word as unknown if it lies outside the window, and cannot be copied."""
        codec, readable = self.codec, set(example.source.tolist())
        tokens = example.target.tolist()
        return [t if t < codec.first_slot or t in readable else codec.unknown_word for t in tokens]

    @torch.no_grad()
    def text(self, query: Query, summary: Sequence[int]) -> str:
        """Put the most attended word of the document in place of each unknown one."""
        unknown = self.codec.unknown_word
        if self.settings.replace_unknown and unknown in summary:
            attention = self.teacher_force(self.prompts([query]), [summary]).attention
            places = cast("Tensor", attention)[:, :-1].argmax(1).tolist()  # Never the end token.
            pairs = zip(summary, query.source[places].tolist(), strict=True)
            summary = [attended if token == unknown else token for token, attended in pairs]
        return super().text(query, summary)


@dataclass
class _Rows(Stepper):
    """The decoder's state. The same code reads one token or a whole summary."""

    policy: PointerPolicy
    states: Tensor
    keys: Tensor
    tokens: Tensor
    mask: Tensor
    hidden: Tensor
    coverage: Tensor

    @classmethod
    def start(cls, policy: PointerPolicy, prompts: Prompts) -> Self:
        rows, states, mask = prompts.document_of_row, prompts.padded(), prompts.mask
        forward, backward = states.chunk(2, dim=-1)
        hidden = torch.cat([forward[rows, mask.sum(1)[rows] - 1], backward[rows, 0]], dim=-1)
        parts = (states, policy.model.key(states), prompts.tokens, mask)
        states, keys, tokens, mask = (part[rows] for part in parts)
        return cls(policy, states, keys, tokens, mask, hidden, torch.zeros_like(states[..., 0]))

    def read(self, inputs: Tensor, real: Tensor, offsets: Tensor | None) -> Predictions:
        model, settings = self.policy.model, self.policy.settings
        words = model.dropout(self.policy.embed(inputs))
        signals = words.new_zeros(*real.shape, self.policy.sizes[1])
        if offsets is not None:
            signals = signals.index_put((real,), offsets.to(signals.dtype))
        beside, late = signals.split([settings.embedding, settings.width], dim=-1)
        outputs, last = model.decoder(torch.cat([words, beside], dim=-1), self.hidden[None])
        self.hidden = last[0].float()

        attention, overlap = self._attend(model.query(outputs))
        joined = torch.cat([attention @ self.states, outputs], dim=-1)[real]
        attention = attention[real]
        mixed = model.dropout(model.mixer(joined) + late[real])
        shares = model.output(mixed).float().softmax(-1)
        if settings.copying:
            gate = model.gate(torch.cat([joined, words[real]], dim=-1)).float().sigmoid()
            shares = nn.functional.pad(gate * shares, (0, self.policy.sizes[0] - shares.shape[1]))
            sources = self.tokens[real.nonzero()[:, 0]]
            shares = shares.scatter_add(1, sources, (1 - gate) * attention)
        penalty = settings.coverage * settings.coverage_weight * overlap[real].sum()
        log_probs = (shares + SMALLEST_PROBABILITY).log()
        return Predictions(log_probs, attention=attention, penalty=penalty)

    def _attend(self, queries: Tensor) -> tuple[Tensor, Tensor]:
        """Return each step's attention, and how much of it earlier steps have given too."""
        model, steps, overlaps = self.policy.model, [], []
        # tanh(x) is 2 sigmoid(2x) - 1, which is faster, and the softmax ignores the constant.
        weights = 2 * model.energy.weight[0]

        def energy(query: Tensor, coverage: Tensor) -> Tensor:
            inner = query[:, None].float().add(self.keys, alpha=2)
            if self.policy.settings.coverage:
                inner.addcmul_(coverage[..., None], model.coverage, value=2)
            with torch.autocast(inner.device.type, enabled=False):  # bf16 is coarse near 0.5.
                return inner.sigmoid_() @ weights

        energies_of = partial(recomputed, energy) if self.policy.recomputes else energy
        for query in (2 * queries).unbind(1):
            energies = energies_of(query, self.coverage)
            steps.append(energies.masked_fill(~self.mask, -torch.inf).softmax(-1))
            overlaps.append(torch.minimum(steps[-1], self.coverage).sum(-1))
            self.coverage = self.coverage + steps[-1]
        return torch.stack(steps, dim=1), torch.stack(overlaps, dim=1)

    def step(self, tokens: Tensor, offsets: Tensor | None) -> Predictions:
        inputs = tokens[:, None]
        return self.read(inputs, torch.ones_like(inputs, dtype=torch.bool), offsets)

    def select(self, rows: Tensor) -> None:
        for field in fields(self)[1:]:
            setattr(self, field.name, getattr(self, field.name)[rows])
