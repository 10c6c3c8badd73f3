"""Turn the corpus into memory-mapped token ids."""

from stages import paths
from stages.paths import Places
from stages.runner import logger, run
from tether.errors import TetherError
from tether.summarization.corpus import SPLITS, read_split
from tether.summarization.losses import CorpusLosses
from tether.summarization.model.manifest import MANIFEST, Manifest
from tether.summarization.settings import Params
from tether.summarization.tokens import write_tokens
from tether.summarization.windows import Windows, load_bare_tokenizer


def main(params: Params, at: Places) -> None:
    """Write each split's arrays, count what the model does not get, and refuse a foreign script."""
    base, corpus = at(paths.WEIGHTS / "base"), at(paths.CORPUS)
    windows = Windows(load_bare_tokenizer(str(base)), Manifest.load(base / MANIFEST).windows)
    lost = {}
    for split in SPLITS:
        lost[split] = write_tokens(read_split(corpus, split), windows, at(paths.TOKENS / split))
        for name, losses in lost[split].items():
            logger.info("%s %s: %s.", split, name, losses.describe())
            if problem := losses.alphabet_problem(params.model.name, f"the {split} {name}"):
                raise TetherError(f"model.name: {problem}.")
    at(paths.LOSSES).write_bytes(CorpusLosses.dump_json(lost) + b"\n")


if __name__ == "__main__":
    run(main)
