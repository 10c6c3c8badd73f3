"""The summarization report."""
