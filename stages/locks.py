"""Keeping two runs in one folder apart. Every lock ends with its process, however that ends."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path

from fasteners import InterProcessLock, InterProcessReaderWriterLock

from stages.jobs import Job
from stages.paths import GENERATED
from tether.errors import TetherError

LOCKS = Path("work/locks")

logger = logging.getLogger("tether")


@contextmanager
def holding(jobs: Sequence[Job], written: Job | None) -> Iterator[None]:
    """Wait until no other process writes these jobs' outputs, or reads those of the `written` one.

    Pass them in the order of the graph, so that two processes never wait for each other.
    """
    with ExitStack() as stack:
        for job in jobs:
            lock = InterProcessReaderWriterLock(LOCKS / job.name)
            acquire, release = (
                (lock.acquire_write_lock, lock.release_write_lock)
                if job is written
                else (lock.acquire_read_lock, lock.release_read_lock)
            )
            if not acquire(blocking=False):
                logger.info("Waiting for another run in this folder, which is using %s.", job.name)
                acquire()
            stack.callback(release)
        yield


@contextmanager
def whole_project() -> Iterator[None]:
    """For Snakemake: refuse to start beside another runner, and make others refuse."""
    with ExitStack() as stack:
        lock = InterProcessLock(LOCKS / "snakemake")
        if not lock.acquire(blocking=False):
            raise TetherError("Another Snakemake is running in this folder.")
        stack.callback(lock.release)
        if find_spec("dvc"):
            _keep_dvc_out(stack)
        yield


def _keep_dvc_out(stack: ExitStack) -> None:
    """Take DVC's own lock, as it deletes a stage's outputs before any code of ours runs."""
    from dvc.fs import localfs
    from dvc.lock import LockError
    from dvc.rwlock import rwlock

    folder, outputs = Path(".dvc/tmp"), [str(path.resolve()) for path in GENERATED]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        stack.enter_context(rwlock(str(folder), localfs, "snakemake", [], outputs, False))
    except LockError as error:
        raise TetherError(f"DVC is running in this folder. {error}") from error
