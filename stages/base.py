"""Fetch or make the model to start from, so that every later stage works on one copy, offline."""

__lazy_modules__ = ["tether.summarization.model.storage"]

from stages import paths
from stages.paths import Places
from stages.runner import run
from tether.summarization.corpus import read_split
from tether.summarization.model.storage import save_policy, starting_policy
from tether.summarization.settings import Params


def main(params: Params, at: Places) -> None:
    """Save it as the system `base`."""
    records = read_split(at(paths.CORPUS), "train")
    texts = (text for record in records for text in (record.document, *record.summaries))
    save_policy(starting_policy(params.model, texts), at(paths.WEIGHTS / "base"))


if __name__ == "__main__":
    run(main)
