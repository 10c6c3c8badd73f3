"""The probability of a label, by a sequence classifier."""

from collections.abc import Sequence

from transformers import AutoModelForSequenceClassification

from tether.errors import TetherError
from tether.summarization.experts.loading import load_expert


def probabilities(
    model: str, label: str | int, texts: Sequence[str], claims: Sequence[str] | None = None
) -> list[float]:
    """Judge texts, or texts with claims. A long text gets the highest value of its windows."""
    expert = load_expert(AutoModelForSequenceClassification, model)
    config = expert.model.config
    wanted = str(label).casefold()
    matches = [i for i, name in config.id2label.items() if wanted in (name.casefold(), str(i))]
    if not matches:
        raise TetherError(
            f"{model} has no label {label!r}, only {', '.join(config.id2label.values())}."
        )
    are_rivals = config.num_labels > 1 and config.problem_type != "multi_label_classification"

    found = [0.0] * len(texts)
    for number, _, [logits] in expert.read(texts, claims and list(map(expert.shortened, claims))):
        shares = logits.softmax(-1) if are_rivals else logits.sigmoid()
        found[number] = max(found[number], shares[matches[0]].item())
    return found
