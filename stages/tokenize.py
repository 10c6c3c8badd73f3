"""Turn the corpus into memory-mapped token ids."""

import json

from stages import paths
from stages.runner import logger, run
from tether.summarization.corpus import SPLITS, read_split
from tether.summarization.settings import Params
from tether.summarization.tokens import load_tokenizer, write_tokens


def main(params: Params) -> None:
    """Write each split's arrays, and count the texts that the model's windows cut."""
    tokenizer = load_tokenizer(paths.MODELS / "base")
    counts = {}
    for split in SPLITS:
        records = list(read_split(paths.CORPUS, split))
        counts[split] = write_tokens(records, tokenizer, params.model, paths.TOKENS / split)
        message = "%s: of %d records, %d have their document cut and %d their summary."
        logger.info(message, split, *counts[split].values())
    paths.TOKEN_COUNTS.write_text(json.dumps(counts) + "\n")


if __name__ == "__main__":
    run(main)
