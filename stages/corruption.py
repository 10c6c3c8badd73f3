"""Train the classifier behind the term `corruption_classifier`, if anything uses that."""

__lazy_modules__ = ["tether.rl.checkpoints", "tether.summarization.training.corruption"]

from stages import paths
from stages.paths import Places
from stages.resume import Resume
from stages.runner import run
from stages.sections import sections_of
from tether.rl.checkpoints import Checkpoints
from tether.summarization.corpus import read_split
from tether.summarization.settings import Params
from tether.summarization.training.corruption import train_classifier


def main(params: Params, at: Places, resume: Resume) -> None:
    """Write a model's folder, or else a note."""
    folder = at(paths.CORRUPTION)
    folder.mkdir()
    if not sections_of(params)["corruption"].settings:
        (folder / "unused").write_text("No term needs this classifier.\n")
        return

    train, validation = (
        [summary for record in read_split(at(paths.CORPUS), split) for summary in record.summaries]
        for split in ("train", "validation")
    )
    checkpoints = Checkpoints(resume.folder, params.compute)
    train_classifier(train, validation, params.corruption, folder, checkpoints)


if __name__ == "__main__":
    run(main)
