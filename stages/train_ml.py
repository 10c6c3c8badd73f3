"""Warm-start the model on the references."""

__lazy_modules__ = ["stages.training", "tether.summarization.training.supervised"]

from stages.paths import Places
from stages.resume import Resume
from stages.runner import run
from stages.training import train
from tether.summarization.settings import Params
from tether.summarization.training.supervised import SupervisedTask


def main(params: Params, at: Places, resume: Resume) -> None:
    """Make the system `ml` from `base`."""
    train(SupervisedTask, "base", params.ml, params, at, resume)


if __name__ == "__main__":
    run(main)
