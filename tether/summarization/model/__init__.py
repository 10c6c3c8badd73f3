"""The policy: a transformers model, its control signals and its fast paths."""
