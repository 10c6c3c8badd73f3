"""The tasks of summarization, for the shared training loop."""
