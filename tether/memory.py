"""Running out of memory, with a word on what to lower."""

__lazy_modules__ = ["torch"]

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread

import psutil
import torch

from tether.errors import TetherError

NEARLY_FULL = 0.9
_SECONDS_BETWEEN_LOOKS = 0.1
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
# Only a GPU's allocator has an error class of its own.
_SIGNS = ("can't allocate memory", "out of memory", "std::bad_alloc", "_ALLOC_FAILED")

logger = logging.getLogger(__name__)


def is_out_of_memory(error: BaseException | None) -> bool:
    """Say whether an allocation that failed is behind an error."""
    if error is None:
        return False
    has_sign = isinstance(error, RuntimeError) and any(sign in str(error) for sign in _SIGNS)
    is_named = isinstance(error, MemoryError | torch.OutOfMemoryError)
    return has_sign or is_named or is_out_of_memory(error.__cause__)


@contextmanager
def memory_advice(advice: str) -> Iterator[None]:
    """Give advice when an allocation fails, or beforehand if the system may kill without a word."""
    has_ended = Event()
    Thread(target=_watch, args=(advice, has_ended), daemon=True).start()
    try:
        yield
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        raise TetherError(f"Out of memory. {advice}") from error
    finally:
        has_ended.set()


def _watch(advice: str, has_ended: Event) -> None:
    process, limits = psutil.Process(), _stated_limits()
    copies = int(os.environ.get("LOCAL_WORLD_SIZE", 1))  # Those of a team share the memory.
    while not has_ended.wait(_SECONDS_BETWEEN_LOOKS):
        used = process.memory_info().rss * copies
        limit = min([used + psutil.virtual_memory().available, *limits])
        if used > NEARLY_FULL * limit:
            shown = f"{used / 1e9:.1f} of {limit / 1e9:.1f} GB"
            logger.warning("Nearly out of memory (%s), so this may be killed. %s", shown, advice)
            return


def _stated_limits() -> list[int]:
    """Return what a container and a Slurm job allow, in bytes."""
    texts = [file.read_text().strip() for file in map(Path, _CONTAINER_LIMITS) if file.exists()]
    job = int(os.environ.get("SLURM_MEM_PER_NODE") or 0) * 2**20
    return [limit for limit in (*map(int, filter(str.isdecimal, texts)), job) if limit]
