"""Rewards and costs of what a policy wrote."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tether.rl.limits import Constraints
from tether.rl.validation import Validation
from tether.summarization.controls import Controls
from tether.summarization.examples import Example
from tether.summarization.generation.writing import Output
from tether.summarization.terms.lookup import Terms
from tether.summarization.terms.term import Attempt
from tether.summarization.words import has_words


def attempts_of(examples: Sequence[Example], outputs: Sequence[Output]) -> list[Attempt]:
    """Pair each output with the example that it answers."""
    return [
        Attempt(e.document, e.record.summaries, e.request, output.text, output.finished)
        for e, output in zip(examples, outputs, strict=True)
    ]


def neutral(values: np.ndarray, attempts: Sequence[Attempt]) -> np.ndarray:
    """Where a term does not apply, put the mean of the request's other samples, or else 0."""
    filled = values.copy()
    for row in np.flatnonzero(np.isnan(values)).tolist():
        own = values[[attempt.request is attempts[row].request for attempt in attempts]]
        filled[row] = 0 if np.isnan(own).all() else np.nanmean(own)
    return filled


@dataclass(frozen=True)
class Judge:
    """Holds the weighted terms of a reward, and the limited terms that are costs."""

    terms: Terms
    controls: Controls
    reward: Mapping[str, float]
    limits: Constraints

    def __call__(self, attempts: Sequence[Attempt]) -> Validation:
        """Measure each attempt."""
        values = self.terms.measure([*self.reward, *self.limits], attempts, self.controls)
        return Validation(
            rewards=np.sum(
                [w * neutral(values[name], attempts) for name, w in self.reward.items()], 0
            ),
            costs={name: values[name] for name in self.limits},
            limits=self.limits,
            extras={
                "satisfied": float(self.terms.satisfied(attempts, self.controls).mean()),
                "unfinished": float(np.mean([not attempt.finished for attempt in attempts])),
                "empty": float(np.mean([not has_words(attempt.summary) for attempt in attempts])),
            },
        )
