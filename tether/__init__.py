"""Reproducible reinforcement-learning pipelines with constraints."""

# PyTorch takes seconds to import.
__lazy_modules__ = ["tether.summarization.metrics.means", "tether.summarization.summarizer"]

import os

from tether.errors import TetherError, UnmetRequestError
from tether.summarization.metrics.means import score
from tether.summarization.summarizer import Summarizer

__all__ = ["Summarizer", "TetherError", "UnmetRequestError", "score"]

# Nothing phones home. Left alone, transformers reports its version with each download and asks a
# hosted service to convert any model that lacks safetensors weights, and datasets counts its loads.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
os.environ.setdefault("HF_UPDATE_DOWNLOAD_COUNTS", "0")
