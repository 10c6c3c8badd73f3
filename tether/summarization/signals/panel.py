"""All the signals of one model."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, cast

import torch
from torch import Tensor, nn

from tether.summarization.codec import Codec
from tether.summarization.controls import Controls
from tether.summarization.examples import Example, Query
from tether.summarization.model.vocabulary import Vocabulary
from tether.summarization.signals.checklist import Checklist
from tether.summarization.signals.countdown import Countdown
from tether.summarization.signals.echo import Echo
from tether.summarization.signals.gauge import Gauge
from tether.summarization.signals.meter import Meter
from tether.summarization.signals.signal import Push, Signal
from tether.summarization.signals.steady import BinToken, Constant


class Panel(nn.ModuleDict):
    """Signals by the names of their controls. Its state is a list of theirs."""

    def install(
        self, controls: Controls, codec: Codec, words: Vocabulary, end_token: int, size: int
    ) -> None:
        """Add an untrained signal for each control."""
        if lengths := controls.length_bin:
            if lengths.signal == "countdown":
                self["length_bin"] = Countdown(lengths, words, end_token, size)
            elif lengths.signal == "constant":
                self["length_bin"] = Constant(lengths, size)
            else:
                self["length_bin"] = BinToken("length_bin", lengths, size)
        for name, bins in controls.bins.items():
            # A custom control may be called "train" or "keys", as a method of this class is.
            key = f"custom_{name}" if bins.term else name
            if bins.signal == "gauge":
                self[key] = Gauge(Meter(name, bins, controls.usual_length, codec), words, size)
            else:
                self[key] = BinToken(name, bins, size)
        if controls.mentions and controls.mentions.signal == "checklist":
            self["mention"] = Checklist(codec, size)
        if controls.echo:
            self["echo"] = Echo(words)

    def study(self, examples: Sequence[Example]) -> None:
        """Show the training examples to signals that are new."""
        for signal in self._signals:
            signal.study(examples)

    def weights(self, are_boosts: bool) -> list[nn.Parameter]:
        """Return the weights of the boosts, or all others."""
        return _weights(self, are_boosts)

    @torch.no_grad()
    def keep_signs(self) -> None:
        """Undo what a step has done to turn a boost around that has a fixed direction."""
        for signal in (signal for signal in self._signals if signal.has_signs):
            for weight in _weights(signal, are_boosts=True):
                weight.clamp_(min=0)

    def start(self, queries: Sequence[Query]) -> list[Any]:
        """Return the state before the first token."""
        return [signal.start(queries) for signal in self._signals]

    def advance(self, states: list[Any], tokens: Tensor, rows: Tensor | None) -> list[Any]:
        """Return the state of all rows, or of some, after one more token."""
        return [
            signal.advance(state if rows is None else signal.select(state, rows), tokens)
            for signal, state in zip(self._signals, states, strict=True)
        ]

    def trail(self, queries: Sequence[Query], inputs: Tensor, real: Tensor) -> list[Any]:
        """Return the state at each real place of padded decoder inputs."""
        return [signal.trail(queries, inputs, real) for signal in self._signals]

    def push(self, states: list[Any]) -> Push | None:
        """Add up what the signals say."""
        pushes = [signal(state) for signal, state in zip(self._signals, states, strict=True)]
        if not pushes:
            return None
        shown = [push.offsets for push in pushes if push.offsets is not None]
        offsets = reduce(torch.add, shown) if shown else None
        if not (pointing := [push for push in pushes if push.pointed is not None]):
            return Push(offsets)
        pointed = torch.cat([push.pointed for push in pointing], dim=1)
        return Push(offsets, pointed, torch.cat([push.boosts for push in pointing], dim=1))

    @property
    def _signals(self) -> list[Signal]:
        return cast("list[Signal]", list(self.values()))


def _weights(module: nn.Module, are_boosts: bool) -> list[nn.Parameter]:
    named = module.named_parameters()
    return [weight for name, weight in named if ("boost" in name.split(".")) == are_boosts]
