"""Sampling, greedy and beam search, on one incremental decoder."""
