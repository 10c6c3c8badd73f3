"""Score every system's summaries."""

__lazy_modules__ = ["stages.scoring", "tether.summarization.scoring", "tether.summarization.sheets"]

from stages import paths
from stages.paths import Places
from stages.resume import Resume
from stages.runner import run
from stages.scoring import score_into, write_json
from tether.summarization.scoring import headline
from tether.summarization.settings import Params
from tether.summarization.sheets import Entry


def main(params: Params, at: Places, resume: Resume) -> None:
    """Write the scores of each summary, their means, and how they were computed."""
    entries = [
        Entry.of(*key, params.seed, paths.run_file(paths.SUMMARIES, *key), paths.MODELS / key[0])
        for key in paths.RUNS
    ]
    if sheet := score_into(paths.SCORES, entries, params, params, at, resume, with_baselines=True):
        metrics = {
            system: {name: headline(sheet.runs[system, name].scores[0]) for name in paths.DECODERS}
            for system in paths.SYSTEMS
        }
        write_json(paths.METRICS, metrics)
        write_json(paths.SIGNATURE, sheet.index.signature)


if __name__ == "__main__":
    run(main)
