"""Timings beside peers, on equal work."""
