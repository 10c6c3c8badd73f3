"""The jobs that dvc.yaml states, for the Snakefile and the stages themselves."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from graphlib import TopologicalSorter
from operator import getitem
from pathlib import Path
from typing import Any

from stages.params import read_yaml
from stages.paths import SECTIONS
from stages.sections import Section

PIPELINE = Path("dvc.yaml")
MARKERS = Path("work/done")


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

    def writes(self, path: Path) -> bool:
        """Say whether this path is one of the job's outputs, or inside one."""
        return any(map(path.is_relative_to, self.outputs))


class Graph:
    """The jobs, each after those it needs."""

    def __init__(self, params: Mapping[str, Any], sections: Mapping[str, Section]) -> None:
        stages = read_yaml(PIPELINE)["stages"]
        jobs = {job.name: job for name in stages for job in _expand(name, stages[name], params)}
        # DVC needs an edge to run the check first, but a check is no cause of what follows it.
        gates = [job for job in jobs.values() if job.meta.get("gate")]
        for job in jobs.values():
            used = {
                path.name: sections[path.name] for path in job.inputs if path.parent == SECTIONS
            }
            job.params.update({f"section {name}": part.settings for name, part in used.items()})
            job.inputs[:] = [path for path in job.inputs if not any(g.writes(path) for g in gates)]
            job.inputs.extend(file for section in used.values() for file in section.files)
        self.jobs = list(jobs.values())
        needs = {job.name: [other.name for other in self.upstream(job)] for job in self.jobs}
        self.jobs = [jobs[name] for name in TopologicalSorter(needs).static_order()]

    def upstream(self, job: Job) -> list[Job]:
        """Return the jobs that write this job's inputs."""
        return [other for other in self.jobs if any(map(other.writes, job.inputs))]

    def sources(self, job: Job) -> list[Path]:
        """Return the inputs that no job writes: code and the user's data."""
        return [path for path in job.inputs if not any(other.writes(path) for other in self.jobs)]


def _expand(name: str, stage: Mapping[str, Any], params: Mapping[str, Any]) -> Iterator[Job]:
    if "foreach" not in stage:
        yield _job(name, stage, params, params)
    for item in stage.get("foreach", []):
        yield _job(f"{name}_{item}", stage["do"], params, {**params, "item": item})


def _job(
    name: str, stage: Mapping[str, Any], params: Mapping[str, Any], variables: Mapping[str, Any]
) -> Job:
    def fill(text: str) -> str:
        return re.sub(r"\$\{(.+?)\}", lambda match: str(_look_up(variables, match[1])), text)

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
        used |= {key: _look_up(params, key)} if isinstance(key, str) else params
    command, meta = fill(stage["cmd"]), stage.get("meta", {})
    return Job(name, command, used, paths("deps"), outputs, marker_folder, meta)


def _look_up(tree: Mapping[str, Any], dotted_key: str) -> Any:
    return reduce(getitem, dotted_key.split("."), tree)
