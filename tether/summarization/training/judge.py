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


def attempts_of(examples: Sequence[Example], outputs: Sequence[Output]) -> list[Attempt]:
    """Pair each output with the example that it answers."""
    return [
        Attempt(e.document, e.record.summaries, e.request, output.text, output.finished)
        for e, output in zip(examples, outputs, strict=True)
    ]


@dataclass(frozen=True)
class Judge:
    """Holds the weighted terms of a reward, and the limited terms that are costs."""

    terms: Terms
    controls: Controls
    reward: Mapping[str, float]
    limits: Constraints

    def __call__(self, attempts: Sequence[Attempt]) -> Validation:
        """Measure each attempt. A term adds nothing to a reward where it does not apply."""
        values = self.terms.measure([*self.reward, *self.limits], attempts, self.controls)
        return Validation(
            rewards=np.nansum([weight * values[name] for name, weight in self.reward.items()], 0),
            costs={name: values[name] for name in self.limits},
            limits=self.limits,
            extras={
                "satisfied": float(self.terms.satisfied(attempts, self.controls).mean()),
                "unfinished": float(np.mean([not attempt.finished for attempt in attempts])),
            },
        )
