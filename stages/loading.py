"""What the stages that run a model load."""

from stages import paths
from tether.runtime import prepare_device
from tether.summarization.examples import Store
from tether.summarization.model.policy import Policy
from tether.summarization.model.storage import load_policy

STORE = Store(paths.CORPUS, paths.TOKENS, paths.LABELS)


def load_system(system: str, precision: str, shard: int | None = None) -> Policy:
    """Return a system's model, on the device and in the precision."""
    policy = load_policy(paths.WEIGHTS / system).to(prepare_device(precision, shard))
    policy.precision = precision
    return policy
