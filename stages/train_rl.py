"""Maximise the reward within the limits."""

from stages.runner import run
from stages.training import train
from tether.summarization.settings import Params
from tether.summarization.training.constrained import ConstrainedTask


def main(params: Params) -> None:
    """Make the system `rl` from `ml`."""
    train(ConstrainedTask, "ml", params.rl, params)


if __name__ == "__main__":
    run(main)
