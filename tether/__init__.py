"""Reproducible reinforcement-learning pipelines with constraints."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from tether.errors import TetherError, UnmetRequestError

if TYPE_CHECKING:
    from tether.summarization.metrics.means import score
    from tether.summarization.summarizer import Summarizer

__all__ = ["Summarizer", "TetherError", "UnmetRequestError", "score"]

# Nothing phones home. Left alone, transformers reports its version with each download and asks a
# hosted service to convert any model that lacks safetensors weights, and datasets counts its loads.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
os.environ.setdefault("HF_UPDATE_DOWNLOAD_COUNTS", "0")

_MODULES = {
    "Summarizer": "tether.summarization.summarizer",
    "score": "tether.summarization.metrics.means",
}


def __getattr__(name: str) -> Any:
    """Import on first use, as torch takes seconds."""
    if name not in _MODULES:
        raise AttributeError(f"module 'tether' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
