"""Settings of a whole process, for those that are Tether's own: never for a user's program."""

import ctypes
import gc
import platform
import sys
from typing import Any

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def relax_garbage_collection() -> None:
    """Keep Python from searching, again and again, the million objects that PyTorch imports."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def end_quietly_on_ctrl_c() -> None:
    """Show no traceback for it, even while PyTorch is still being imported."""
    usual = sys.excepthook

    def show(kind: type[BaseException], *rest: Any) -> None:
        if issubclass(kind, KeyboardInterrupt):
            print("Interrupted.", file=sys.stderr)
        else:
            usual(kind, *rest)

    sys.excepthook = show


def keep_freed_memory() -> None:
    """Let each training step reuse the last one's pages. glibc would hand large blocks back."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
