"""How far a file of summaries has got, so that the same command can go on with it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Literal

from fasteners import InterProcessLock
from pydantic import BaseModel

from tether.errors import TetherError, explained
from tether.files import replacing


class Place(BaseModel):
    """A start of the file that is whole. `key` hashes the command, its model and its input."""

    format_version: Literal[1] = 1
    key: str
    rows: int = 0
    failures: int = 0
    size: int = 0
    sha256: str = sha256().hexdigest()


class Bookmark:
    """Keeps a `place` in a hidden folder beside the output. Standard output has none."""

    def __init__(self, output: Path | None, key: str) -> None:
        self.place = Place(key=key)
        self._output = output
        self._digest = sha256()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Cut an unfinished output back to its place, and forget that once it is finished."""
        if not (output := self._output):
            yield
            return
        output.parent.stat()  # The lock would make a folder whose name was mistyped.
        lock = InterProcessLock(_folder(output) / "lock")
        if not lock.acquire(blocking=False):
            raise TetherError(f"Another command is writing {output}.")
        try:
            if output.exists():
                self._go_back(output)
            self.move(rows=0, failures=0)
            yield
        finally:
            lock.release()
        shutil.rmtree(_folder(output))

    def move(self, rows: int, failures: int) -> None:
        """Take in the rows that have been written since the last move."""
        place = self.place
        place.rows, place.failures = place.rows + rows, place.failures + failures
        if not (output := self._output):
            return
        with output.open("a+b") as file:
            file.seek(place.size)
            self._digest.update(written := file.read())
        place.size, place.sha256 = place.size + len(written), self._digest.hexdigest()
        with replacing(_folder(output) / "place.json") as draft:
            draft.write_text(place.model_dump_json())

    def _go_back(self, output: Path) -> None:
        with explained(f"{output} exists, and cannot be continued"):
            found = Place.model_validate_json((_folder(output) / "place.json").read_bytes())
        with output.open("r+b") as file:
            self._digest.update(file.read(found.size))
            is_ours = self._digest.hexdigest() == found.sha256 and (found.size or not file.read(1))
            if not is_ours or (found.rows and found.key != self.place.key):
                raise TetherError(
                    f"{output} was edited, or begun with another model, input or options. Remove "
                    "it, or name a new file."
                )
            if found.rows:
                self.place = found
            else:
                self._digest = sha256()
            file.truncate(self.place.size)


def refuse_to_overwrite(output: Path | None) -> None:
    """Refuse a file that exists, unless a command has left it unfinished."""
    if output and output.exists() and not _folder(output).exists():
        raise TetherError(f"{output} exists. Remove it, or name a new file.")


def _folder(output: Path) -> Path:
    return output.with_name(f".{output.name}.resume")
