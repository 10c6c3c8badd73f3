"""Maximise the reward within the limits."""

__lazy_modules__ = ["stages.training", "tether.summarization.training.constrained"]

from stages.paths import Places
from stages.resume import Resume
from stages.runner import run
from stages.training import train
from tether.summarization.settings import Params
from tether.summarization.training.constrained import ConstrainedTask


def main(params: Params, at: Places, resume: Resume) -> None:
    """Make the system `rl` from `ml`."""
    settings = params.rl.model_copy(update={"constraints": params.limits})
    train(ConstrainedTask, "ml", settings, params, at, resume, params.spec)


if __name__ == "__main__":
    run(main)
