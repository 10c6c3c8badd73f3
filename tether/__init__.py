"""Reproducible reinforcement-learning pipelines with constraints."""
