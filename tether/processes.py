"""Work on all cores, and processes that never outlive the one that started them."""

import multiprocessing
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import chain, islice
from threading import RLock, Thread
from typing import Any

import joblib
from tqdm import tqdm

from tether.errors import TetherError

# For fewer chunks than this, starting the workers takes longer than the work.
FEWEST_CHUNKS = 16
_SECONDS_BETWEEN_LOOKS = 0.2


_work: Callable[[Any], Any]


def on_all_cores[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Yield `map(work, items)`, with only a few items under way at a time."""
    rest = iter(items)
    first = list(islice(rest, FEWEST_CHUNKS))
    if len(first) < FEWEST_CHUNKS or (workers := _cores()) < 2:
        yield from map(work, chain(first, rest))
        return
    under_way: deque[Future[Result]] = deque()
    with _pool(work, workers) as pool:
        for item in chain(first, rest):
            under_way.append(pool.submit(_call, item))
            if len(under_way) > 2 * workers:
                yield under_way.popleft().result()
        yield from (future.result() for future in under_way)


def as_they_finish[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], cores_each: int = 1
) -> Iterator[Result]:
    """Yield the results of long jobs, in any order. If one fails, the others get a SIGTERM."""
    if (workers := min(len(items), _cores() // cores_each)) < 2:
        yield from map(work, items)
        return
    rest = iter(items)
    with _pool(work, workers) as pool:
        running = {pool.submit(_call, item) for item in islice(rest, workers)}
        try:
            while running:
                finished, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in finished)
                running |= {pool.submit(_call, item) for item in islice(rest, len(finished))}
        finally:
            if running:
                pool.terminate_workers()


def end_with_parent(parent: int) -> None:
    """End this process as soon as its parent has, even if that was killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        os._exit(1)

    Thread(target=watch, daemon=True).start()


def _cores() -> int:
    # Snakemake states a job's cores so, and Slurm by the affinity that joblib reads.
    return min(joblib.cpu_count(), int(os.environ.get("OMP_NUM_THREADS") or 2**16))


@contextmanager
def _pool(work: Callable[[Any], Any], workers: int) -> Iterator[ProcessPoolExecutor]:
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (work, os.getpid()))
    try:
        yield pool
    except BrokenProcessPool as error:
        raise TetherError(
            f"One of {workers} workers was killed. If memory ran out, lower OMP_NUM_THREADS."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[Any], Any], parent: int) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    tqdm.set_lock(RLock())  # Its own is a semaphore, which a stopped worker would leak.
    end_with_parent(parent)


def _call(item: Any) -> Any:
    try:
        return _work(item)
    except KeyboardInterrupt:  # It was told to stop, and has saved. The pool would keep it waiting.
        os._exit(1)
