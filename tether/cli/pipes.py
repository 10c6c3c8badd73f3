"""Reading from a pipe as from a file."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from tether.errors import TetherError


@contextmanager
def as_file(path: str) -> Iterator[str]:
    """Keep what comes from "-" or another pipe in a file, as readers take several passes."""
    if path != "-" and not Path(path).is_fifo():
        yield path
        return
    if path == "-" and sys.stdin.isatty():
        click.echo("Reading from the keyboard. End with Ctrl-D.", err=True)
    with TemporaryDirectory() as folder, click.open_file(path, "rb") as pipe:
        file = Path(folder, "input")
        with file.open("wb") as copy:
            shutil.copyfileobj(pipe, copy)
        try:
            yield str(file)
        except TetherError as error:
            raise TetherError(str(error).replace(str(file), name_of(path))) from error


def name_of(path: str) -> str:
    """Return what to call a path in a message."""
    return "standard input" if path == "-" else path
