"""How far a file of summaries has got, so that the same command can go on with it."""

import os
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

_PLACE = "place.json"


class Place(BaseModel):
    """What the file holds once `text` follows its first `size` bytes, which have this `sha256`."""

    format_version: Literal[1] = 1
    key: str  # Hashes the command, its model and its input.
    rows: int = 0
    failures: int = 0
    size: int = 0
    sha256: str = ""
    text: str = ""


class Bookmark:
    """Adds to an output, noting each piece beforehand in a hidden folder beside it.

    So whatever stops it, the file can be completed, and nothing in it is ever overwritten.
    """

    def __init__(self, output: Path | None, key: str) -> None:
        self.place = Place(key=key)
        self._output = output
        self._digest, self._size = sha256(), 0

    @contextmanager
    def held(self) -> Iterator[None]:
        """Go to the end of an unfinished output, and forget the place once it is finished."""
        if not (output := self._output):
            yield
            return
        output.parent.stat()  # The lock would make a folder whose name was mistyped.
        lock, is_finished = InterProcessLock(_folder(output) / "lock"), False
        if not lock.acquire(blocking=False):
            raise TetherError(f"Another command is writing {output}.")
        try:
            if output.exists():
                self._catch_up(output)
            yield
            is_finished = True
        finally:
            lock.release()
            if is_finished or not output.exists():
                shutil.rmtree(_folder(output))

    def add(self, text: str, rows: int, failures: int) -> None:
        """Write some more rows, of which some have no summary."""
        place = self.place
        place.rows, place.failures = place.rows + rows, place.failures + failures
        if not (output := self._output):
            print(text, end="", flush=True)
            return
        place.size, place.sha256, place.text = self._size, self._digest.hexdigest(), text
        with replacing(_folder(output) / _PLACE) as draft:
            draft.write_text(place.model_dump_json(), encoding="utf-8")
        self._append(output, text.encode())

    def _append(self, output: Path, content: bytes) -> None:
        with output.open("ab") as file:
            if file.tell() != self._size:
                raise TetherError(f"Something else has written to {output}.")
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        self._count(content)

    def _count(self, content: bytes) -> None:
        self._digest.update(content)
        self._size += len(content)

    def _catch_up(self, output: Path) -> None:
        with explained(f"{output} exists, and cannot be continued"):
            found = Place.model_validate_json((_folder(output) / _PLACE).read_bytes())
        with output.open("rb") as file:
            self._count(file.read(found.size))
            tail, last = file.read(), found.text.encode()
        is_unedited = self._digest.hexdigest() == found.sha256 and last.startswith(tail)
        if not is_unedited or found.key != self.place.key:
            raise TetherError(
                f"{output} was edited, or begun with another model, input or options. Remove it, "
                "or name a new file."
            )
        self.place = found
        self._count(tail)
        self._append(output, last[len(tail) :])


def refuse_to_overwrite(output: Path | None) -> None:
    """Refuse a file that exists, unless a command has left it unfinished."""
    if output and output.exists() and not _folder(output).exists():
        raise TetherError(f"{output} exists. Remove it, or name a new file.")


def _folder(output: Path) -> Path:
    return output.with_name(f".{output.name}.resume")
