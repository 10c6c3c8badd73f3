"""Rows from files as people save them. This package knows no task."""
