"""Write the default corpus as the kind of folder that `data.path` takes."""

from stages import paths
from stages.runner import run
from tether.jsonl import write_rows
from tether.summarization.aclsum import aclsum_rows
from tether.summarization.corpus import SPLITS
from tether.summarization.settings import Params


def main(_: Params) -> None:
    """Write one file per split."""
    paths.ACLSUM.mkdir()
    for split in SPLITS:
        write_rows(paths.ACLSUM / f"{split}.jsonl", aclsum_rows(split))


if __name__ == "__main__":
    run(main)
