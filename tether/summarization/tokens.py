"""Token ids, stored in memory-mapped arrays."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from tether.summarization.corpus import Record
from tether.summarization.losses import Losses
from tether.summarization.windows import TOKEN, Windows


class TokenArray:
    """Sequences of ids, end to end in one file, with their offsets in another."""

    def __init__(self, stem: Path) -> None:
        self._tokens = np.memmap(stem.with_suffix(".int32"), dtype=TOKEN, mode="r")
        self._offsets = np.load(stem.with_suffix(".offsets.npy"), mmap_mode="r")

    @staticmethod
    def write(stem: Path, sequences: Iterable[np.ndarray]) -> None:
        """Store sequences as they come."""
        offsets = [0]
        with stem.with_suffix(".int32").open("wb") as file:
            for tokens in sequences:
                file.write(tokens.tobytes())
                offsets.append(offsets[-1] + len(tokens))
        np.save(stem.with_suffix(".offsets.npy"), np.array(offsets, dtype=np.int64))

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> np.ndarray:
        return np.asarray(self._tokens[self._offsets[index] : self._offsets[index + 1]])


def write_tokens(records: Sequence[Record], windows: Windows, folder: Path) -> dict[str, Losses]:
    """Tokenize one split into `folder`, and count what its documents and summaries lose."""
    folder.mkdir(parents=True)
    documents, summaries = Losses(), Losses()
    sources = documents.count(windows.documents(record.document for record in records))
    references = (record.summaries[0] for record in records)
    targets = summaries.count(
        windows.summaries(references, (record.document for record in records))
    )
    TokenArray.write(folder / "sources", sources)
    TokenArray.write(folder / "targets", targets)
    return {"documents": documents, "summaries": summaries}
