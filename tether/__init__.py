"""Reproducible reinforcement-learning pipelines with constraints."""

import os

# Nothing phones home. Left alone, transformers reports its version with each download, and asks
# a hosted service to convert any model that lacks safetensors weights.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
