"""Measures of a summary against its references."""
