"""Work on all cores, and processes that never outlive the one that started them."""

import multiprocessing
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import chain, islice
from threading import Thread
from typing import Any

import joblib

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
    # Snakemake states a job's cores so, and Slurm by the affinity that joblib reads.
    workers = min(joblib.cpu_count(), int(os.environ.get("OMP_NUM_THREADS") or 2**16))
    if len(first) < FEWEST_CHUNKS or workers < 2:
        yield from map(work, chain(first, rest))
        return
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, context, _start_worker, (work, os.getpid()))
    under_way: deque[Future[Result]] = deque()
    try:
        for item in chain(first, rest):
            under_way.append(pool.submit(_call, item))
            if len(under_way) > 2 * workers:
                yield under_way.popleft().result()
        yield from (future.result() for future in under_way)
    except BrokenProcessPool as error:
        raise TetherError(
            f"One of {workers} workers was killed. If memory ran out, lower OMP_NUM_THREADS."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def end_with_parent(parent: int) -> None:
    """End this process as soon as its parent has, even if that was killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        os._exit(1)

    Thread(target=watch, daemon=True).start()


def _start_worker(work: Callable[[Any], Any], parent: int) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    end_with_parent(parent)


def _call(item: Any) -> Any:
    return _work(item)
