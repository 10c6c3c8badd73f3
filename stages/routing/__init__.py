"""The stages of pipelines/routing."""
