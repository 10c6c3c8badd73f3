"""Policies: each family of models as the engine and the trainers see it, and their storage."""
