"""Measure each system on each test set, on all cores."""

__lazy_modules__ = ["tether.routing.evaluation"]

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from stages.resume import Resume
from stages.routing.pipeline import MODELS, OUTCOMES, PIPELINE, PRETRAINED
from stages.runner import run
from tether.files import replacing
from tether.jsonl import read_rows, write_rows
from tether.processes import as_they_finish
from tether.routing.evaluation import Trial, measure
from tether.routing.runs import Run, runs_of
from tether.routing.settings import Params
from tether.routing.systems import Outcome, systems_by_test_set


def main(params: Params, stated: Mapping[str, Any], resume: Resume) -> None:
    """Write the outcomes of all, unless this is a shard."""
    trials = [(one, trial) for one in runs_of(stated) for trial in _trials(one)]
    different = [*{trial.key: trial for _, trial in trials}.values()]
    left = resume.to_do(different, lambda trial: _file(resume.folder, trial).exists())
    finished = as_they_finish(partial(_keep, resume.folder), left)
    for _ in tqdm(finished, total=len(left), unit="test", leave=False, disable=None):
        pass
    if resume.shard is None:
        outcomes = (
            outcome.model_copy(update={"variant": one.variant, "seed": one.params.seed})
            for one, trial in trials
            for outcome in read_rows(_file(resume.folder, trial), Outcome)
        )
        write_rows(OUTCOMES, outcomes)


def _trials(one: Run) -> Iterator[Trial]:
    own = one.params
    for test_set, systems in systems_by_test_set(own.evaluate).items():
        for system in systems:
            folder = (PRETRAINED if system.is_early else MODELS) / one.name
            model = folder if system.needs_model else None
            yield Trial(system, test_set, model, own.fragment, own.evaluate, own.seed)


def _keep(folder: Path, trial: "Trial") -> None:
    outcome = measure(trial)
    with replacing(_file(folder, trial)) as draft:
        write_rows(draft, [outcome])


def _file(folder: Path, trial: "Trial") -> Path:
    return folder / f"{trial.key}.jsonl"


if __name__ == "__main__":
    run(main, PIPELINE)
