"""The stages of pipelines/programs."""
