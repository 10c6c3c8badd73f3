"""Steering a search to mention given phrases, and to write no number that the document lacks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from tether.summarization.examples import Query
from tether.summarization.generation.steering import Choices, Course
from tether.summarization.model.policy import Policy
from tether.summarization.numerals import may_stay_true
from tether.summarization.signals.checklist import tick_off
from tether.summarization.words import count_words

# The pull towards a phrase grows by this many times itself as the words run out.
URGENCY = 2.0
USUAL_LENGTH = 40
_MIXER = 998_244_353


@dataclass(frozen=True)
class Standing:
    """How each row stands with its phrases."""

    texts: list[str]
    wanted: Tensor  # [rows, phrases]: the next token of each that is missing, or -1.
    done: Tensor
    words_needed: Tensor  # For the longest phrase that is missing and not yet begun.

    @property
    def is_complete(self) -> Tensor:
        """Whether no phrase is missing."""
        return (self.wanted < 0).all(1)


@dataclass(frozen=True)
class Errands:
    """What a batch's rows must say, and must not. `pull` is what a phrase is worth, in nats."""

    model: Policy
    queries: Sequence[Query]
    rows_each: int
    pull: float

    def standing(self, written: Tensor) -> Standing:
        """Read each row."""
        most = max(len(query.request.get("mention", ())) for query in self.queries)
        if not any(
            q.request.get("mention") or q.request.get("no_new_numbers") for q in self.queries
        ):
            nothing = written.new_zeros(len(written))
            return Standing([""] * len(written), written[:, :0], nothing, nothing)
        texts, rows = [], []
        for query, tokens in zip(self._rows, written.tolist(), strict=True):
            phrases = tuple(query.request.get("mention", ()))
            text, items = tick_off(self.model.codec, query.context, phrases, tuple(tokens))
            wanted = [item.token for item in items if not item.is_done]
            pairs = zip(phrases, items, strict=True)
            needs = [count_words(p) for p, item in pairs if not (item.is_done or item.is_begun)]
            padding = [-1] * (most - len(wanted))
            texts.append(text)
            rows.append([len(items) - len(wanted), max(needs, default=0), *wanted, *padding])
        table = torch.tensor(rows, device=written.device)
        return Standing(texts, table[:, 2:], table[:, 0], table[:, 1])

    def judge(
        self, standing: Standing, course: Course, choices: Choices, is_wanted: Tensor
    ) -> Choices:
        """Favour the choices that bring a phrase nearer, and ban those that make a new number."""
        progress = standing.done[:, None] + is_wanted
        usual = self.model.controls.usual_length if self.model.controls else USUAL_LENGTH
        deadline = course.high.minimum(course.low.clamp(min=usual))
        pull = self.pull * (1 + URGENCY * course.words / deadline)
        # One pull for all rows of a query, or the wordiest would gain most from the same phrases.
        pull = pull.view(-1, self.rows_each).amax(1).repeat_interleave(self.rows_each)
        is_stuck = course.words + standing.words_needed > course.high
        is_banned = is_stuck[:, None] | self._makes_new_number(standing, choices.tokens)
        return replace(
            choices,
            gains=choices.gains.masked_fill(is_banned, -torch.inf),
            bonus=choices.bonus + pull[:, None] * progress,
            futures=choices.futures + _MIXER * progress,
        )

    @property
    def _rows(self) -> list[Query]:
        return [query for query in self.queries for _ in range(self.rows_each)]

    def _makes_new_number(self, standing: Standing, tokens: Tensor) -> Tensor:
        pieces = self.model.vocabulary.pieces
        found = torch.zeros_like(tokens, dtype=torch.bool)
        for row, query in enumerate(self._rows):
            if query.request.get("no_new_numbers"):
                tail = standing.texts[row].rpartition(" ")[2]
                texts = (tail + pieces[token] for token in tokens[row].tolist())
                found[row] = torch.tensor([not may_stay_true(t, query.context) for t in texts])
        return found
