"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

# What a killed process leaves behind begins with this.
PARTIAL = "partial-"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a file to write, which takes the place of `path` once it is all on the disk."""
    with TemporaryDirectory(prefix=PARTIAL, dir=path.parent) as folder:
        draft = Path(folder, path.name)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
