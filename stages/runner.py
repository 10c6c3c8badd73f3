"""What happens around every stage, under either runner or by hand."""

__lazy_modules__ = ["stages.sweep", "tether.rl.launch"]

import json
import logging
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from inspect import signature
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from stages.graph import Graph
from stages.jobs import COPY, Job
from stages.locks import holding
from stages.markers import Markers
from stages.params import PARAMS
from stages.pipelines import Pipeline
from stages.resume import Resume, folder_for
from stages.schedule import run_jobs_before
from stages.sweep import whole_graph
from tether.errors import TetherError
from tether.files import PARTIAL
from tether.rl.launch import joined, run_team
from tether.summarization.settings import Params
from tether.version import VERSION_FILE

logger = logging.getLogger("tether")

SHARD, TEAM = "--shard=", "--team="
CODE = ("tether", str(VERSION_FILE))


def run(stage: Callable[..., None], pipeline: Pipeline | None = None) -> None:
    """Call `stage(params, *arguments)` as the job of dvc.yaml that this command line names.

    A stage also gets those of these that it names: `at`, which says where its run's files are;
    `stated`, the settings as written; and `runs`, the `at` of each seed of its variant. A job that
    `resumes` gets a `resume`. The pipeline is that of summarization, unless another is given.
    """
    pipeline = pipeline or Pipeline(PARAMS, Params, whole_graph)
    with plain_errors():
        if "TORCHELASTIC_RUN_ID" in os.environ and not sys.argv[-1].startswith(TEAM):
            raise TetherError("A stage starts torchrun itself. Set compute.devices in params.yaml.")
        if meeting := _take_option(TEAM):
            _run_in_team(stage, pipeline, Path(meeting))
        else:
            _run(stage, pipeline)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Show the log, and end on a user's mistake with a message instead of a traceback."""
    logging.basicConfig(format="%(message)s")
    logger.setLevel(logging.INFO)
    try:
        yield
    except (TetherError, OSError) as error:
        sys.exit(f"Error: {error}")


def _take_option(option: str) -> str | None:
    return sys.argv.pop().removeprefix(option) if sys.argv[-1].startswith(option) else None


def _run(stage: Callable[..., None], pipeline: Pipeline) -> None:
    shard, stated = _take_option(SHARD), pipeline.stated()
    graph = pipeline.graph(stated)
    job = _this_job(graph)
    params = pipeline.params(job.stated)
    if job.runs:
        run_jobs_before(graph, job)
    if shard is not None:
        _run_shard(graph, job, _bound(stage, job, params), shard, params.compute.shards)
    elif job.meta.get("trains") and params.compute.processes > 1:
        _run_job(graph, job, params, partial(_lead_team, job, stated, params))
    else:
        _run_job(graph, job, params, _bound(stage, job, params))


def _this_job(graph: Graph) -> Job:
    file = Path(sys.argv[0]).absolute()
    module = ".".join(dict.fromkeys(["stages", file.parent.name, file.stem]))
    jobs = {job.command: job for job in graph.jobs if module in job.command.split()}
    command = " ".join(["python", "-m", module, *sys.argv[1:]])
    if command not in jobs:
        raise TetherError("Run one of these:\n  " + "\n  ".join(jobs))
    return jobs[command]


def _bound(stage: Callable[..., None], job: Job, params: Params) -> Callable[..., None]:
    arguments = [word for word in sys.argv[1:] if not word.startswith(COPY)]
    offered = {"at": job.places, "stated": job.stated, "runs": job.runs}
    named = {name: offered[name] for name in signature(stage).parameters if name in offered}
    return partial(stage, params, *arguments, **named)


def _run_job(graph: Graph, job: Job, params: Params, work: Callable[..., None]) -> None:
    with _ready(graph, job, writes=True) as markers:
        marker, reads = markers.next_marker(job), markers.reads(job)
        # An earlier job may have run again only to write the same files.
        if markers.is_proven(job):
            logger.info("%s is up to date.", job.name)
        else:
            for path in (job.marker_folder, *job.outputs):
                _clear(path)
            markers.begin(job)
            work(**_resume_of(job, markers, params))
            markers.prove(job, reads)

        for old in job.marker_folder.glob("*.done"):
            old.unlink()
        marker.touch()


def _resume_of(job: Job, markers: Markers, params: Params) -> dict[str, Resume]:
    if not job.meta.get("resumes"):
        return {}
    loop = getattr(params, job.meta["trains"]) if "trains" in job.meta else None
    length = (loop.steps, loop.can_be_extended) if loop else ()
    return {"resume": Resume.claim(job.name, markers.resume_key(job), *length)}


def _run_shard(graph: Graph, job: Job, work: Callable[..., None], shard: str, shards: int) -> None:
    if not (job.meta.get("shards") and shard in map(str, range(shards))):
        raise TetherError(f"{job.name} has no shard {shard}. See compute.shards in params.yaml.")
    with _ready(graph, job, writes=False) as markers:
        if not markers.is_proven(job):
            folder = folder_for(job.name, markers.resume_key(job))
            folder.mkdir(parents=True, exist_ok=True)
            work(resume=Resume(folder, int(shard), shards))


def _lead_team(job: Job, stated: Any, params: Params, resume: Resume) -> None:
    with TemporaryDirectory(prefix=PARTIAL, dir=resume.folder, ignore_cleanup_errors=True) as name:
        meeting = Path(name)
        # params.yaml itself may be edited before they have read it.
        (meeting / "params.json").write_text(json.dumps(stated))
        run_team([*job.command.split()[1:], f"{TEAM}{meeting}"], params.compute, meeting)


def _run_in_team(stage: Callable[..., None], pipeline: Pipeline, meeting: Path) -> None:
    with joined(meeting):
        job = _this_job(pipeline.graph(json.loads((meeting / "params.json").read_bytes())))
        _bound(stage, job, pipeline.params(job.stated))(resume=Resume(meeting.parent))


@contextmanager
def _ready(graph: Graph, job: Job, writes: bool) -> Iterator[Markers]:
    """Wait for a job's turn, and see that its inputs are there."""
    code = [path for path in graph.sources(job) if path.suffix == ".py" or path.parts[0] in CODE]
    imported = Markers(graph).contents(code)
    with holding([*graph.upstream(job), job], job if writes else None):
        markers = Markers(graph)
        if missing := [path for path in job.inputs if not path.exists()]:
            raise TetherError(f"{job.name} needs {missing[0]}, which does not exist.")
        if markers.contents(code) != imported:
            raise TetherError(f"The code of {job.name} changed while it waited. Run it again.")
        yield markers


def _clear(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
