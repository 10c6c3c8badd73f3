"""An optimizer's state, in a form that survives JSON."""

from collections.abc import Mapping
from typing import Any

from torch.optim import Optimizer


def moments_of(optimizer: Optimizer) -> dict[str, Any]:
    """Return what it has learned. Its rates and options follow from the settings."""
    return {str(index): state for index, state in optimizer.state_dict()["state"].items()}


def load_moments(optimizer: Optimizer, moments: Mapping[str, Any]) -> None:
    """Take back what `moments_of` returned."""
    state = {int(index): own for index, own in moments.items()}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
