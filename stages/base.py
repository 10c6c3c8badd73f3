"""Fetch the pretrained model, so that every later stage works on one copy, offline."""

from stages import paths
from stages.runner import run
from tether.summarization.model.storage import load_pretrained, save_policy
from tether.summarization.settings import Params


def main(params: Params) -> None:
    """Save it as the system `base`."""
    policy = load_pretrained(params.model.name)
    policy.windows = params.model.windows
    save_policy(policy, paths.WEIGHTS / "base")


if __name__ == "__main__":
    run(main)
