"""Read and check the corpus."""

from pathlib import Path

from stages import paths
from stages.runner import logger, run
from tether.jsonl import write_rows
from tether.summarization.corpus import SPLITS, at_most, check_no_leak, read_source
from tether.summarization.settings import Params


def main(params: Params) -> None:
    """Store each split's records."""
    splits = {split: read_source(Path(params.data.path), split) for split in SPLITS}
    check_no_leak(splits)
    limits = {"validation": params.data.max_validation, "test": params.data.max_test}
    paths.CORPUS.mkdir()
    for split, records in splits.items():
        kept = at_most(limits.get(split), records)
        write_rows(paths.CORPUS / f"{split}.jsonl", kept)
        logger.info("%s: using %d of %d records.", split, len(kept), len(records))


if __name__ == "__main__":
    run(main)
