"""From bytes to lines of text."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import chardet

from tether.errors import TetherError

MAX_LINE_CHARACTERS = 20_000_000
UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# One for each script. Offered Central European too, a detector takes one "ï" for a sign of Czech.
CODE_PAGES = ("cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "gb18030")
# A few Western accents get at most 0.03 as another script, and that script itself 0.3 or more.
_SURE = 0.1


def suffix(path: Path) -> str:
    """Return the ending that names a file's format, as in ".csv" for "DATA.CSV.gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    """Open a file, gzipped or not. A byte that its encoding lacks becomes a lone surrogate."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as file:
            encoding = _encoding(file)
            if encoding is None:
                raise TetherError(f"{path} is not a text file.")
            file.seek(0)
            yield io.TextIOWrapper(file, encoding, errors="surrogateescape")
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise TetherError(f"Cannot read {path}: {error}") from error


def _encoding(file: IO[bytes]) -> str | None:
    """Judge by the first line that is not plain ASCII, however far down it is."""
    lines = iter(lambda: file.readline(MAX_LINE_CHARACTERS), b"")
    line = next((line for line in lines if not line.isascii() or b"\0" in line), b"")
    found = chardet.detect(line, max_bytes=len(line) + 1, include_encodings=UNICODE + CODE_PAGES)
    return found["encoding"] if found["confidence"] >= _SURE or not line else "cp1252"


def read_lines(path: Path) -> Iterator[str]:
    """Yield each line with its end, which is always a line feed."""
    with open_text(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1):
            if len(line) == MAX_LINE_CHARACTERS:
                raise TetherError(
                    f"{path}, line {number}: over the limit of {MAX_LINE_CHARACTERS:,} characters."
                )
            yield line


def read_text(path: Path, limit: int) -> str:
    """Return all of a file that has at most `limit` characters."""
    with open_text(path) as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise TetherError(f"{path} is over the limit of {limit:,} characters.")
    return text
