"""Fetch or make the model to start from, so that every later stage works on one copy, offline."""

from stages import paths
from stages.runner import run
from tether.summarization.corpus import read_split
from tether.summarization.model.storage import save_policy, starting_policy
from tether.summarization.settings import Params


def main(params: Params) -> None:
    """Save it as the system `base`."""
    texts = (t for r in read_split(paths.CORPUS, "train") for t in (r.document, *r.summaries))
    save_policy(starting_policy(params.model, texts), paths.WEIGHTS / "base")


if __name__ == "__main__":
    run(main)
