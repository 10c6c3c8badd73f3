"""Starting and ending quickly, for processes that are Tether's own."""

import atexit
import gc

_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def relax_garbage_collection() -> None:
    """Keep Python from searching, again and again, the million objects that PyTorch imports."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
