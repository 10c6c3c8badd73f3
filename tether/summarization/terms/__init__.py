"""Terms: named functions from a batch of attempts to a number each.

Rewards and costs are the same kind of thing. One function labels training data, scores samples,
chooses the checkpoint and fills the report.
"""
