"""Fit the controls, on training data alone, and take each record's request from its reference."""

from statistics import fmean

from stages import paths
from stages.paths import Places
from stages.runner import logger, run
from tether.errors import TetherError
from tether.jsonl import write_rows
from tether.summarization.corpus import SPLITS, read_split
from tether.summarization.labels import label_corpus
from tether.summarization.ranges import describe_range
from tether.summarization.settings import Params
from tether.summarization.terms.lookup import terms_of


def main(params: Params, at: Places) -> None:
    """Store the edges of the bins, and the labels."""
    settings = params.controls
    splits = {split: read_split(at(paths.CORPUS), split) for split in SPLITS}
    terms = terms_of(settings, params.control_terms, at(paths.CORRUPTION))
    controls, labels = label_corpus(splits, settings, terms)

    ranges = {name: bins.labels for name, bins in controls.bins.items()}
    if controls.length_bin and settings.length_bin:
        ranges["length_bin"] = list(map(describe_range, controls.length_bin.ranges))
    for name, shown in ranges.items():
        logger.info("%s: %s.", name, ", ".join(shown))
        asked = settings.measured.get(name) or settings.length_bin
        if asked and asked.edges is None and len(shown) < asked.bins:
            logger.warning("The references have too few distinct values for more bins than these.")
    if controls.mentions:
        if not (mean := fmean(len(label.request["mention"]) for label in labels["train"])):
            raise TetherError("control: no training record has a phrase to mention.")
        logger.info("A training record asks for %.1f phrases on average.", mean)

    controls.save(at(paths.CONTROLS))
    at(paths.LABELS).mkdir()
    for split, rows in labels.items():
        write_rows(at(paths.LABELS) / f"{split}.jsonl", rows)


if __name__ == "__main__":
    run(main)
