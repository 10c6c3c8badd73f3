"""Token ids, stored in memory-mapped arrays."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from tether.processes import on_all_cores
from tether.summarization.corpus import Record, in_chunks
from tether.summarization.losses import Losses
from tether.summarization.windows import TOKEN, Fitted, Windows


class TokenArray:
    """Sequences of ids, end to end in one file, with their offsets in another."""

    def __init__(self, stem: Path) -> None:
        self._tokens = np.memmap(stem.with_suffix(".int32"), dtype=TOKEN, mode="r")
        self._offsets = np.load(stem.with_suffix(".offsets.npy"), mmap_mode="r")

    @staticmethod
    @contextmanager
    def writing(stem: Path) -> Iterator[Callable[[np.ndarray], None]]:
        """Yield a function that stores one more sequence."""
        offsets = [0]
        with stem.with_suffix(".int32").open("wb") as file:

            def add(tokens: np.ndarray) -> None:
                file.write(tokens.tobytes())
                offsets.append(offsets[-1] + len(tokens))

            yield add
        np.save(stem.with_suffix(".offsets.npy"), np.array(offsets, dtype=np.int64))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> np.ndarray:
        return np.asarray(self._tokens[self._offsets[index] : self._offsets[index + 1]])


def write_tokens(records: Iterable[Record], windows: Windows, folder: Path) -> dict[str, Losses]:
    """Tokenize one split into `folder`, and count what its documents and summaries lose."""
    folder.mkdir(parents=True)
    with (
        TokenArray.writing(folder / "sources") as add_source,
        TokenArray.writing(folder / "targets") as add_target,
    ):
        return tokenize(records, windows, (add_source, add_target))


def tokenize(
    records: Iterable[Record],
    windows: Windows,
    stores: tuple[Callable[[np.ndarray], None], ...] = (),
) -> dict[str, Losses]:
    """Count what documents and summaries lose, and hand their ids to `stores`, if any."""
    documents, summaries = Losses(), Losses()
    for pairs in on_all_cores(partial(_fitted, windows), in_chunks(records)):
        for source, target in pairs:
            documents.add(source)
            summaries.add(target)
            for store, fitted in zip(stores, (source, target), strict=False):
                store(fitted.tokens)
    return {"documents": documents, "summaries": summaries}


def _fitted(windows: Windows, records: list[Record]) -> list[tuple[Fitted, Fitted]]:
    documents = [record.document for record in records]
    targets = windows.summaries((record.summaries[0] for record in records), documents)
    return list(zip(windows.documents(documents), targets, strict=True))
