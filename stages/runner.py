"""What happens around every stage, under either runner or by hand."""

import logging
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from stages.graph import Graph, Job
from stages.markers import Markers
from stages.params import PARAMS, load_params, read_yaml
from stages.sections import sections_of
from tether.errors import TetherError

logger = logging.getLogger("tether")


def run(stage: Callable[..., None]) -> None:
    """Call `stage(params, *arguments)` as the job of dvc.yaml that this command line names."""
    logging.basicConfig(format="%(message)s")
    logger.setLevel(logging.INFO)
    try:
        params = load_params()
        graph = Graph(read_yaml(PARAMS), sections_of(params))
        _run_job(graph, _this_job(graph), lambda: stage(params, *sys.argv[1:]))
    except (TetherError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted.")


def _this_job(graph: Graph) -> Job:
    module = f"stages.{Path(sys.argv[0]).stem}"
    jobs = {job.command: job for job in graph.jobs if module in job.command.split()}
    command = " ".join(["python", "-m", module, *sys.argv[1:]])
    if command not in jobs:
        raise TetherError("Run one of these:\n  " + "\n  ".join(jobs))
    return jobs[command]


def _run_job(graph: Graph, job: Job, work: Callable[[], None]) -> None:
    if missing := [path for path in job.inputs if not path.exists()]:
        raise TetherError(f"{job.name} needs {missing[0]}, which does not exist.")
    markers = Markers(graph)
    marker, reads = markers.path(job), markers.reads(job)

    # An earlier job may have run again only to write the same files.
    if markers.is_proven(job):
        logger.info("%s is up to date.", job.name)
    else:
        for path in (job.marker_folder, *job.outputs):
            _clear(path)
        work()
        markers.prove(job, reads)

    for old in job.marker_folder.glob("*.done"):
        old.unlink()
    marker.touch()


def _clear(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
