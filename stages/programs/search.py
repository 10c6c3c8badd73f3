"""Run each repetition that has not been run, on all cores."""

__lazy_modules__ = ["tether.programs.repetitions"]

from collections.abc import Mapping
from functools import partial
from typing import Any

from tqdm import tqdm

from stages.programs.pipeline import LOGS, PIPELINE, RUNS
from stages.resume import Resume
from stages.runner import run
from tether.jsonl import write_rows
from tether.processes import as_they_finish
from tether.programs.records import Shelf
from tether.programs.repetitions import repeat
from tether.programs.settings import Params
from tether.programs.trials import trials_of


def main(params: Params, stated: Mapping[str, Any], resume: Resume) -> None:
    """Write the records of all, unless this is a shard."""
    trials, shelf = trials_of(stated), Shelf(resume.folder)
    # The slowest first, so that no core is left alone with one at the end.
    different = sorted({t.key: t for t in trials}.values(), key=lambda t: not t.search.is_neural)
    left = resume.to_do(different, shelf.has)
    work = partial(repeat, shelf=shelf, compute=params.compute, logs=LOGS)
    cores_each = max((trial.search.workers for trial in left if trial.search.is_neural), default=1)
    with tqdm(total=len(left), unit="search", smoothing=0, leave=False, disable=None) as bar:
        for record in as_they_finish(work, left, cores_each):
            bar.write(record.headline)
            bar.update()
    if resume.shard is None:
        write_rows(RUNS, shelf.records(trials))


if __name__ == "__main__":
    run(main, PIPELINE)
