"""What the stages that run a model load."""

from stages import paths
from stages.paths import Places
from tether.runtime import prepare_device
from tether.summarization.examples import Store
from tether.summarization.model.policy import Policy
from tether.summarization.model.storage import load_policy


def store(at: Places) -> Store:
    """Return a run's corpus, with its ids and labels."""
    return Store(at(paths.CORPUS), at(paths.TOKENS), at(paths.LABELS))


def load_system(at: Places, system: str, precision: str, shard: int | None = None) -> Policy:
    """Return a system's model, on the device and in the precision."""
    policy = load_policy(at(paths.WEIGHTS / system)).to(prepare_device(precision, shard))
    policy.precision = precision
    return policy
