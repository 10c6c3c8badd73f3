"""Controllable summarization."""
