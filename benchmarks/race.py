"""Timing implementations in turn, so that a noisy machine slows all alike.

Each runs in a child process, which gives it its own peak of memory. Only one works at a time.
"""

import logging
import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any

import torch

from tether.errors import TetherError
from tether.runtime import prepare_device
from tether.startup import keep_freed_memory, relax_garbage_collection

OURS = "tether"
# Sets up, then does one round of work for each number that it takes. It may return its output.
Runner = Callable[[Iterator[int]], Any]
_RSS_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass
class Result:
    """What one runner did."""

    seconds: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    output: Any = None


def race(
    runners: Mapping[str, Runner], rounds: int, is_training: bool = False
) -> dict[str, Result]:
    """Run rounds that are numbered from 1. One more comes first, to warm up, and is not counted."""
    # A spawned child would start with this process's peak as its own.
    context, pipes = multiprocessing.get_context("forkserver"), {}
    context.set_forkserver_preload(["benchmarks.training"])
    results = {name: Result() for name in runners}
    children = []
    try:
        for name, runner in runners.items():
            pipes[name], far_end = context.Pipe()
            children.append(context.Process(target=_serve, args=(runner, far_end, is_training)))
            children[-1].start()
            far_end.close()
        for pipe in pipes.values():
            pipe.recv()  # It is set up.
        for number in range(1, rounds + 2):
            for name, pipe in pipes.items():
                pipe.send(number)
                seconds, results[name].peak_bytes = pipe.recv()
                results[name].seconds += [seconds] if number > 1 else []
        for name, pipe in pipes.items():
            pipe.send(None)
            results[name].output = pipe.recv()
        for child in children:
            child.join()
    except (EOFError, ConnectionError) as error:
        raise TetherError("A runner failed, as shown above, or ran out of memory.") from error
    finally:
        for child in children:
            child.terminate()
            child.join()
    return results


def _serve(runner: Runner, pipe: Connection, keeps_memory: bool) -> None:
    # Any program could make these settings, so the peers get them too.
    relax_garbage_collection()
    if keeps_memory:
        keep_freed_memory()
    logging.getLogger("tether").setLevel(logging.ERROR)  # That no sample ends is intended.
    is_gpu = prepare_device().type == "cuda"

    def turns() -> Iterator[int]:
        pipe.send(None)
        while number := pipe.recv():
            start = time.perf_counter()
            yield number
            if is_gpu:
                torch.cuda.synchronize()
            seconds = time.perf_counter() - start
            resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _RSS_UNIT
            pipe.send((seconds, torch.cuda.max_memory_allocated() if is_gpu else resident))

    with redirect_stdout(sys.stderr):  # Trainers print.
        pipe.send(runner(turns()))
