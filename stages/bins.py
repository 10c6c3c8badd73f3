"""Fit the controls, on training data alone."""

from stages import paths
from stages.runner import logger, run
from tether.summarization.controls import Controls
from tether.summarization.corpus import read_split
from tether.summarization.ranges import describe_range
from tether.summarization.settings import Params


def main(params: Params) -> None:
    """Store the edges of the length bins."""
    references = [record.summaries[0] for record in read_split(paths.CORPUS, "train")]
    controls = Controls.fit(references, params.control)
    controls.save(paths.CONTROLS)
    ranges = controls.length_bin.ranges
    logger.info("Length bins, in words: %s.", ", ".join(map(describe_range, ranges)))
    if len(ranges) < params.control.length_bin.bins:
        logger.warning("The references have too few distinct lengths for more bins than these.")


if __name__ == "__main__":
    run(main)
