"""The training core. It knows no task."""
