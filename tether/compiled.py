"""Numba for code that spans several files."""

from collections.abc import Callable
from inspect import getfile
from pathlib import Path
from typing import Any
from zlib import crc32

from numba import int64, njit

# Numba's `int` leaves a narrow integer narrow, and each width would be compiled apart.
widened: Any = int64

# For a function that allocates nothing, and that only compiled code calls. Counting references to
# its arrays would slow each call, and a way in from Python would slow compiling.
_OF_HELPERS: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
helper: Callable[[Callable[..., Any]], Any] = njit(error_model="numpy", **_OF_HELPERS)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile an entry point, and keep it on disk until a file of its folder changes.

    Numba alone would miss an edit to a helper in another file, and go on running the old one.
    """
    compiled: Any = njit(cache=True, nogil=True, error_model="numpy")(function)
    files = sorted(Path(getfile(function)).parent.glob("*.py"))
    compiled._cache._cache_file._source_stamp = [crc32(file.read_bytes()) for file in files]
    return compiled
