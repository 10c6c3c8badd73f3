"""Which job needs which."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from graphlib import TopologicalSorter
from pathlib import Path

from stages.jobs import Job
from stages.paths import SECTIONS
from stages.sections import Section


class Graph:
    """The jobs, each after those it needs."""

    def __init__(self, jobs: Iterable[Job]) -> None:
        named = {job.name: job for job in jobs}
        self._writers = {path: job.name for job in named.values() for path in job.outputs}
        self._found: dict[Path, str | None] = {}
        self._needs = {
            job.name: list(dict.fromkeys(filter(None, map(self._writer, job.inputs))))
            for job in named.values()
        }
        self._named = {name: named[name] for name in TopologicalSorter(self._needs).static_order()}
        self._places = {name: place for place, name in enumerate(self._named)}
        self.jobs = list(self._named.values())

    def upstream(self, job: Job) -> list[Job]:
        """Return the jobs that write this job's inputs, in the order of the graph."""
        return [self._named[n] for n in sorted(self._needs[job.name], key=self._places.__getitem__)]

    def leading_to(self, paths: Iterable[Path]) -> list[Job]:
        """Return the jobs that write these files and all jobs before them, in order."""
        needed = set(filter(None, map(self._writer, paths)))
        for job in reversed(self.jobs):
            needed.update(self._needs[job.name] if job.name in needed else ())
        return [job for job in self.jobs if job.name in needed]

    def sources(self, job: Job) -> list[Path]:
        """Return the inputs that no job writes: code and the user's data."""
        return [path for path in job.inputs if not self._writer(path)]

    def _writer(self, path: Path) -> str | None:
        if path not in self._found:
            self._found[path] = next(
                filter(None, map(self._writers.get, [path, *path.parents])), None
            )
        return self._found[path]


def past_the_gate(jobs: Iterable[Job], sections: Mapping[str, Section]) -> list[Job]:
    """Let jobs depend on the settings and files behind their sections, not on the check.

    DVC needs an edge to run the check first, but a check is no cause of what follows it.
    """
    jobs = list(jobs)
    gates = {path for job in jobs if job.meta.get("gate") for path in job.outputs}

    def direct(job: Job) -> Job:
        used = {path.name: sections[path.name] for path in job.inputs if path.parent == SECTIONS}
        inputs = [path for path in job.inputs if path not in gates and path.parent not in gates]
        return replace(
            job,
            params=job.params | {f"section {name}": part.settings for name, part in used.items()},
            inputs=[*inputs, *(file for section in used.values() for file in section.files)],
        )

    return list(map(direct, jobs))
