"""Taking a stream a piece at a time."""

from collections.abc import Callable, Iterable, Iterator

MOST_PER_CHUNK = 1024


def chunks[Item](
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
