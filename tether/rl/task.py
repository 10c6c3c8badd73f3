"""What a task gives the training loop: batches, a loss and a validation."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor, nn
from torch.optim import Adam, Optimizer

from tether.rl.collapse import Symptom
from tether.rl.validation import Validation


@dataclass(frozen=True)
class Loss:
    """A loss summed over `count` things, such as tokens.

    The loop divides once, by the whole step's count, so accumulating equals one large batch.
    """

    total: Tensor
    count: int
    metrics: Mapping[str, float] = field(default_factory=dict)


class Task[Batch](ABC):
    """What the loop trains. In a team, each process takes its `team.share` of the examples."""

    name: str
    model: nn.Module
    # A run of a million short steps keeps and logs the metrics of only some.
    steps_per_row = 1
    shows_progress = True

    @abstractmethod
    def batch(self, number: int) -> Batch:
        """Return the batch with this number, counted from 0."""

    @abstractmethod
    def loss(self, batch: Batch) -> Loss:
        """Return the loss to minimise. The task sets the model's train or eval mode."""

    @abstractmethod
    def validate(self) -> Validation:
        """Measure the model on validation data, and change nothing."""

    @property
    def symptoms(self) -> list[Symptom]:
        """The metrics that show a collapse."""
        return []

    @property
    def memory_advice(self) -> str:
        """What to change when memory runs out."""
        return f"Lower {self.name}.batch_size, and raise {self.name}.accumulate to make up for it."

    @property
    def is_done(self) -> bool:
        """Whether there is nothing left to learn, whatever steps are left."""
        return False

    def parameter_groups(self) -> list[dict[str, Any]]:
        """Return the optimizer's groups. A group may name its own `lr`."""
        return [{"params": trainable(self.model)}]

    def optimizer(self, rate: float) -> Optimizer:
        """Return a new optimizer of those groups."""
        return Adam(self.parameter_groups(), lr=rate, fused=True)

    def after_step(self, metrics: Mapping[str, float]) -> Mapping[str, float]:
        """React to a step's mean metrics, and return more to log."""
        return {}

    def state_dict(self) -> dict[str, Any]:
        """Return all but the model that training changes, as JSON with tensors in it."""
        return {}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:  # noqa: B027 - optional
        """Take back what `state_dict` returned."""


def trainable(module: nn.Module) -> list[nn.Parameter]:
    """Return the parameters that are not frozen."""
    return [parameter for parameter in module.parameters() if parameter.requires_grad]
