"""Collapse is named, memory is saved, and an interrupted run of any model goes on exactly."""
