"""Timings beside peers, on equal work."""

import os

os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
