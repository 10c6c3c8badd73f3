"""The jobs that dvc.yaml states, for the Snakefile and the stages themselves."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from stages.paths import Places
from tether.rl.settings import ComputeSettings
from tether.sweeps import DEFAULT

PIPELINE = Path("dvc.yaml")
MARKERS = Path("work/done")
# Ends the command of a job in a sweep.
COPY = "--copy="


@dataclass(frozen=True)
class Job:
    """One command, with all that it reads and writes."""

    name: str
    command: str
    params: dict[str, Any]
    inputs: list[Path]
    outputs: list[Path]
    marker_folder: Path
    meta: Mapping[str, Any]
    # All the settings that it runs under, and where it finds its files.
    stated: Mapping[str, Any]
    places: Places = field(default_factory=Places)
    # Of a job in a sweep: the name of the one that it is a copy of, and the first run to need it.
    original: str = ""
    needed_by: str = ""
    # Of a job that scores a variant: where the files of each seed are.
    runs: Mapping[int, Places] = field(default_factory=dict)

    @property
    def compute(self) -> ComputeSettings:
        """How it is spread over devices and shards."""
        return ComputeSettings(**self.stated.get("compute", {}))


def jobs_of(
    stages: Mapping[str, Any],
    stated: Mapping[str, Any],
    full: Mapping[str, Any],
    system: str | None = None,
) -> Iterator[Job]:
    """Expand the stages as DVC does or, given a `system`, those with a list for that one alone.

    `full` has the defaults too, so that it makes no difference whether one is written out.
    """
    for name, stage in stages.items():
        if "foreach" not in stage:
            yield _job(name, stage, stated, full, {})
        elif isinstance(stage["foreach"], list):
            for item in [system] if system else stage["foreach"]:
                yield _job(f"{name}_{item}", stage["do"], stated, full, {"item": item})
        elif not system:
            for key in [DEFAULT, *stated.get("sweep", {}).get("variants", ())]:
                yield _job(f"{name}_{key}", stage["do"], stated, full, {"key": key})


def _job(
    name: str,
    stage: Mapping[str, Any],
    stated: Mapping[str, Any],
    full: Mapping[str, Any],
    variables: Mapping[str, Any],
) -> Job:
    def fill(text: str) -> str:
        return re.sub(r"\$\{(.+?)\}", lambda m: str(_look_up({**stated, **variables}, m[1])), text)

    def paths(*fields: str) -> list[Path]:
        entries = (entry for field in fields for entry in stage.get(field, []))
        # An entry with options, such as `cache: false`, is a mapping from its path.
        return [Path(fill(e if isinstance(e, str) else next(iter(e)))) for e in entries]

    outputs = paths("outs", "metrics")
    [marker_folder] = [path for path in outputs if path.parent == MARKERS]
    outputs.remove(marker_folder)
    used: dict[str, Any] = {}
    for key in stage.get("params", []):
        # DVC spells "all of the file" as a mapping from its name.
        used |= {key: _look_up(full, key)} if isinstance(key, str) else stated
    command, meta = fill(stage["cmd"]), stage.get("meta", {})
    return Job(name, command, used, paths("deps"), outputs, marker_folder, meta, stated)


def _look_up(tree: Mapping[str, Any], dotted_key: str) -> Any:
    return reduce(getitem, dotted_key.split("."), tree)
