"""Markers: how Snakemake knows what is up to date, whichever runner made it.

Left to itself, Snakemake trusts file times and its own last run, and so accepts what DVC wrote
under other settings, or left half-written. Here it sees only each job's marker, a file that
the stage writes last of all:

- its name hashes the settings, code and data of the job and of all jobs before it, and so is
  known before anything has run;
- the proof beside it hashes what the job really read and wrote, and so exposes any later change.
  Snakemake never deletes a proof, so a job that it starts needlessly can return at once.
"""

import hashlib
import json
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

from stages.graph import Graph
from stages.jobs import COPY, Job
from tether.errors import TetherError

PROOF = "proof"
# Work that one version of these began, another does not finish.
LIBRARIES = ("numpy", "peft", "tokenizers", "torch", "transformers")


class Markers:
    """The markers of a graph, for the files as they are now."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._paths: dict[str, Path] = {}
        self._digests: dict[Path, str] = {}

    def path(self, job: Job) -> Path:
        """Return the marker that this job has once it is up to date."""
        if job.name not in self._paths:
            self._paths[job.name] = self._marker(job, map(self.path, self._graph.upstream(job)))
        return self._paths[job.name]

    def next_marker(self, job: Job) -> Path:
        """Return `path`, going by the markers of earlier jobs, which saves hashing the raw data."""
        earlier = self._graph.upstream(job)
        found = (next(other.marker_folder.glob("*.done"), None) for other in earlier)
        return self._marker(job, (f or self.path(o) for f, o in zip(found, earlier, strict=True)))

    def reads(self, job: Job) -> str:
        """Hash the job's settings and inputs."""
        return _hash(job.command, job.params, self.contents(job.inputs))

    def resume_key(self, job: Job) -> str:
        """Hash all that decides a job's work, but for the number of steps that it trains."""
        params = {name: part for name, part in job.params.items() if name != "compute"}
        inputs = job.inputs
        if job.meta.get("keys_its_parts"):  # So that one changed setting does not redo them all.
            params, inputs = {}, self._graph.sources(job)
        if section := job.meta.get("trains"):
            params[section] = {**params[section], "steps": None}
        libraries = list(map(version, job.meta.get("libraries", LIBRARIES)))
        # Not where its files are, so that copies of a job can take over each other's work.
        files = sorted((Path(file).name, own) for file, own in self.contents(inputs).items())
        return _hash(job.command.partition(COPY)[0].strip(), params, files, libraries)[:16]

    def is_proven(self, job: Job) -> bool:
        """Say whether the job's outputs were made from its settings and inputs as they are now."""
        file = job.marker_folder / PROOF
        return file.exists() and file.read_text() == self._proof(job, self.reads(job))

    def begin(self, job: Job) -> None:
        """Leave an empty proof. DVC would delete it along with any of the job's outputs."""
        job.marker_folder.mkdir()
        (job.marker_folder / PROOF).touch()

    def prove(self, job: Job, reads: str) -> None:
        """Record the outputs that a job has made from `reads` since it began."""
        self._digests.clear()
        proof = self._proof(job, reads)
        try:
            with (job.marker_folder / PROOF).open("r+") as file:
                file.write(proof)
        except FileNotFoundError as error:
            raise TetherError(f"Another run in this folder has taken {job.name} over.") from error

    def reconcile(self) -> None:
        """Remove markers that the files belie, and date the others in the order of the graph."""
        for job in self._graph.jobs:
            marker = self.path(job)
            if not marker.exists():
                continue
            if not self.is_proven(job):
                marker.unlink()
                continue
            # DVC restores files from its cache in any order, which Snakemake would take for news.
            earlier = [path for path in map(self.path, self._graph.upstream(job)) if path.exists()]
            if any(path.stat().st_mtime > marker.stat().st_mtime for path in earlier):
                marker.touch()

    def _marker(self, job: Job, earlier: Iterable[Path]) -> Path:
        sources, before = self.contents(self._graph.sources(job)), [path.name for path in earlier]
        return job.marker_folder / f"{_hash(job.command, job.params, sources, before)[:16]}.done"

    def _proof(self, job: Job, reads: str) -> str:
        return _hash(reads, self.contents(job.outputs))

    def contents(self, paths: Iterable[Path]) -> dict[str, str]:
        """Hash each file in these files and folders."""
        return {file.as_posix(): self._digest(file) for path in paths for file in _files(path)}

    def _digest(self, file: Path) -> str:
        if file not in self._digests:
            with file.open("rb") as stream:
                self._digests[file] = hashlib.file_digest(stream, "sha256").hexdigest()
        return self._digests[file]


def _files(path: Path) -> list[Path]:
    candidates = path.rglob("*") if path.is_dir() else [path]
    return [file for file in candidates if file.is_file() and "__pycache__" not in file.parts]


def _hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
