"""Batches of texts that need little padding."""

from collections.abc import Iterator, Sequence

TOKENS_PER_BATCH = 2048
# On a CPU, one more batch costs about as much as this many tokens.
MAX_PADDING = 64


def even_batches(lengths: Sequence[int], is_cpu: bool) -> Iterator[list[int]]:
    """Yield the places of all lengths, from the longest to the shortest."""
    batch: list[int] = []
    padding = 0
    for place in sorted(range(len(lengths)), key=lambda place: -lengths[place]):
        width = lengths[batch[0] if batch else place]
        padding += width - lengths[place]
        is_uneven = is_cpu and padding > MAX_PADDING
        if batch and (is_uneven or width * (len(batch) + 1) > TOKENS_PER_BATCH):
            yield batch
            batch, padding = [], 0
        batch.append(place)
    if batch:
        yield batch
