"""The supervised and the constrained task, for the shared training loop."""
