"""Running the jobs of a sweep side by side, for a runner that knows only its variants."""

import logging
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from graphlib import TopologicalSorter

import joblib

from stages.graph import Graph
from stages.jobs import Job
from stages.markers import Markers
from tether.errors import TetherError

logger = logging.getLogger("tether")


def share_of_cores(jobs: Sequence[Job], cores: int | None = None) -> tuple[int, int]:
    """Return how many of these jobs to run at a time on this machine, and the threads of each."""
    runs = sum(len(job.runs) for job in jobs)
    allowed = (job.compute.side_by_side for job in jobs)
    cores = min(filter(None, [cores, joblib.cpu_count(only_physical_cores=True)]))
    at_once = min(cores, runs or 1, *allowed)
    return at_once, cores // at_once


def run_jobs_before(graph: Graph, last: Job) -> None:
    """Bring all that a job needs up to date. After a failure, only running jobs are finished."""
    jobs = {job.name: job for job in graph.leading_to(last.inputs)}
    order = TopologicalSorter({n: [o.name for o in graph.upstream(j)] for n, j in jobs.items()})
    order.prepare()
    at_once, threads = share_of_cores([*jobs.values(), last])
    ready: list[str] = []
    running: dict[Future[None], str] = {}
    with ThreadPoolExecutor(at_once) as pool:
        while order.is_active():
            ready += order.get_ready()
            while ready and len(running) < at_once:
                name = ready.pop(0)
                running[pool.submit(_run_unless_done, graph, jobs[name], threads)] = name
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                future.result()
                order.done(running.pop(future))


def _run_unless_done(graph: Graph, job: Job, threads: int) -> None:
    markers = Markers(graph)
    # The main run's markers are DVC's outputs, and so not ours to renew.
    if (not job.original or markers.next_marker(job).exists()) and markers.is_proven(job):
        return
    logger.info("Running %s for %s.", job.name, job.needed_by or "the main run")
    command = [sys.executable, *job.command.split()[1:]]
    if subprocess.run(command, env={"OMP_NUM_THREADS": str(threads), **os.environ}).returncode:
        raise TetherError(f"{job.name} failed. The next run goes on from there.")
