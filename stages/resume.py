"""Where a job keeps what it has done so far, in a folder that neither runner knows or clears."""

import logging
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel
from tqdm import tqdm

from tether.files import PARTIAL, replacing
from tether.jsonl import read_rows, write_rows

RESUME = Path("work/resume")
# So that a setting that is changed by mistake, and changed back, loses nothing.
RUNS_KEPT = 2

logger = logging.getLogger("tether")


@dataclass(frozen=True)
class Resume:
    """The folder of one job under one set of settings, data and code.

    Where a job is cut into parts, each of its `shards` may do some beforehand, in a job of its own.
    """

    folder: Path
    shard: int | None = None
    shards: int = 1

    @classmethod
    def claim(cls, job: str, key: str, steps: int = 0, can_be_extended: bool = False) -> Self:
        """Find or make the folder for `key` and `steps`, and remove all but the latest other."""
        folder = folder_for(job, key, steps)
        folder.mkdir(parents=True, exist_ok=True)
        if not _saved(folder):
            _start_from_another_run(folder, can_be_extended)
        others = [other for other in folder.parent.iterdir() if other != folder and other.is_dir()]
        others.sort(key=_last_saved, reverse=True)
        for stale in [*others[RUNS_KEPT - 1 :], *folder.glob(f"{PARTIAL}*")]:
            shutil.rmtree(stale)
        return cls(folder)

    def to_do[Part](
        self, parts: Sequence[Part], is_done: Callable[[Part], bool] = lambda _: False
    ) -> list[Part]:
        """Return the parts that fall to this shard, or else all, but for those that are done."""
        own = parts[self.shard :: self.shards]
        left = [part for part in own if not is_done(part)]
        if len(left) < len(own):
            logger.info("Resuming: %d of %d parts are done.", len(own) - len(left), len(own))
        return left

    def in_parts[Part, Row: BaseModel](
        self, parts: Sequence[Part], work: Callable[[Part], Sequence[Row]], row_type: type[Row]
    ) -> Iterator[Row] | None:
        """Do each part that is not stored yet. Return the rows of all, unless this is a shard."""
        files = [self.folder / f"part-{number}.jsonl" for number in range(len(parts))]
        left = self.to_do(range(len(parts)), lambda number: files[number].exists())
        for number in tqdm(left, unit="part", leave=False, disable=None):
            rows = work(parts[number])
            with replacing(files[number]) as draft:
                write_rows(draft, rows)
        if self.shard is not None:
            return None
        return (row for file in files for row in read_rows(file, row_type))


def folder_for(job: str, key: str, steps: int = 0) -> Path:
    """Return where a job keeps its work. `key` hashes all but its number of steps."""
    return RESUME / job / f"{key}-{steps}"


def _start_from_another_run(folder: Path, can_be_extended: bool) -> None:
    """Take the work of a shorter run, or of any job of a sweep that had the same to do."""
    key, steps = folder.name.split("-")
    runs = {int(run.name.split("-")[1]): run for run in RESUME.glob(f"*/{key}-*") if _saved(run)}
    if not (fitting := [length for length in runs if length <= int(steps)]):
        return
    if max(fitting) < int(steps) and not can_be_extended:
        logger.info(
            "Starting anew: under a linear schedule, each step's rate depends on the number of "
            "steps. A run with `schedule: constant` or `plateau` can be extended."
        )
        return
    # A copy, as the new number may be a mistake. The other run may be going on, and tidying up.
    for file in _saved(runs[max(fitting)]):
        with suppress(FileNotFoundError), replacing(folder / file.name) as draft:
            shutil.copyfile(file, draft)


def _saved(folder: Path) -> list[Path]:
    return sorted((file for file in folder.iterdir() if file.is_file()), reverse=True)


def _last_saved(folder: Path) -> float:
    """Return 0 for a run that saved nothing, and so is the first to go."""
    return max((file.stat().st_mtime for file in _saved(folder)), default=0)
