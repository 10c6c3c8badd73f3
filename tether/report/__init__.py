"""Plots and the HTML page. They know no task."""
