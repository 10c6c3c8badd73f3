"""LoRA, through peft. Adapters exist only during training, so a saved model needs neither."""

from collections.abc import Iterator
from contextlib import contextmanager

from torch import nn
from transformers.pytorch_utils import Conv1D

from tether.errors import TetherError
from tether.summarization.model.policy import Policy
from tether.summarization.settings import LoraSettings


@contextmanager
def adapters(policy: Policy, settings: LoraSettings | None) -> Iterator[None]:
    """Train adapters in place of the linear layers that are not frozen, and then merge them in."""
    if settings is None:
        yield
        return
    from peft import LoraConfig, LoraModel  # Slow to import.

    model = policy.model
    layers = {
        name: layer
        for name, layer in model.named_modules()
        if isinstance(layer, nn.Linear | Conv1D)
        and layer.weight.requires_grad
        and layer is not model.get_output_embeddings()
    }
    kinds = sorted({name.rpartition(".")[2] for name in layers})
    if not layers or not set(settings.targets or ()) <= set(kinds):
        raise TetherError(f"model.lora.targets: the layers that train are {kinds}.")
    config = LoraConfig(
        r=settings.rank,
        lora_alpha=settings.alpha,  # type: ignore[arg-type]
        target_modules=[n for n in layers if n.rpartition(".")[2] in (settings.targets or kinds)],
        fan_in_fan_out=any(isinstance(layer, Conv1D) for layer in layers.values()),
    )
    adapted = LoraModel(model, config, "default")
    yield
    adapted.merge_and_unload()
