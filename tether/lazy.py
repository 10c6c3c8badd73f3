"""Sequences that stay on the disk until an item is asked for."""

import weakref
from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import IO, Any


class Lazy[Item](Sequence[Item]):
    """The items `load(place)`, for each of some places. A slice is a list."""

    def __init__(self, places: Sequence[int], load: Callable[[int], Item]) -> None:
        self._places = places
        self._load = load

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[Item]:
        return map(self._load, self._places)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(map(self._load, self._places[index]))
        return self._load(self._places[index])


class Lines:
    """The lines of a file, by their number from 0. It takes the open file over."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._starts = array("q", accumulate(map(len, file), initial=0))
        weakref.finalize(self, file.close)

    def __len__(self) -> int:
        return len(self._starts) - 1

    def read(self, number: int) -> bytes:
        """Return one, with its line feed."""
        self._file.seek(self._starts[number])
        return self._file.read(self._starts[number + 1] - self._starts[number])

    def append(self, line: bytes) -> None:
        """Add one, with its line feed."""
        self._file.seek(self._starts[-1])
        self._file.write(line)
        self._file.flush()
        self._starts.append(self._starts[-1] + len(line))
