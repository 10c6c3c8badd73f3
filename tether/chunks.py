"""Taking a stream a piece at a time."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

MOST_PER_CHUNK = 1024

Item = TypeVar("Item")


def batched(items: Iterable[Item], count: int) -> Iterator[list[Item]]:
    """Yield `count` items at a time, and then what is left."""
    rest = iter(items)
    while batch := list(islice(rest, count)):
        yield batch


def chunks(
    items: Iterable[Item], size_of: Callable[[Item], int], full: int
) -> Iterator[list[Item]]:
    """Yield runs of items, each of which ends once their sizes add up to `full`."""
    chunk, size = [], 0
    for item in items:
        chunk.append(item)
        size += size_of(item)
        if size >= full or len(chunk) == MOST_PER_CHUNK:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
