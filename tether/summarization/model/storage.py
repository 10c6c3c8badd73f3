"""Model folders: transformers' own files, plus tether.json and the signals' weights.

Only JSON and safetensors are read, so loading a model runs no code from it.
"""

import json
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, T5ForConditionalGeneration

from tether.errors import TetherError
from tether.summarization.controls import Controls
from tether.summarization.model.policy import Policy
from tether.summarization.tokens import load_tokenizer

FORMAT_VERSION = 1
MANIFEST = "tether.json"
SIGNALS = "signals.safetensors"


def load_pretrained(source: str | Path) -> Policy:
    """Load a T5 from a folder or the hub, with no controls."""
    try:
        config = AutoConfig.from_pretrained(source, trust_remote_code=False)
        if config.model_type != "t5":
            raise TetherError(
                f"{source} is a {config.model_type} model. Tether trains the T5 family, such as "
                "google-t5/t5-small or google/flan-t5-base."
            )
        model = T5ForConditionalGeneration.from_pretrained(
            source, dtype=torch.float32, use_safetensors=True
        )
        return Policy(model, load_tokenizer(source))
    except (OSError, ValueError, SafetensorError) as error:
        raise TetherError(f"Cannot load the model {source}: {error}") from error


def load_policy(folder: Path) -> Policy:
    """Load what `save_policy` wrote."""
    manifest = json.loads((folder / MANIFEST).read_bytes())
    if manifest["format_version"] > FORMAT_VERSION:
        raise TetherError(f"{folder} was saved by a newer Tether. Upgrade to open it.")
    policy = load_pretrained(folder)
    if manifest["controls"]:
        policy.add_controls(Controls.model_validate(manifest["controls"]))
        policy.signals.load_state_dict(load_file(folder / SIGNALS))
    return policy


def save_policy(policy: Policy, folder: Path) -> None:
    """Write a folder that holds all that the policy needs."""
    policy.model.save_pretrained(folder)
    policy.tokenizer.save_pretrained(folder)
    if policy.controls:
        save_file(policy.signals.state_dict(), folder / SIGNALS)
    controls = policy.controls.model_dump() if policy.controls else None
    manifest = {"format_version": FORMAT_VERSION, "controls": controls}
    (folder / MANIFEST).write_text(json.dumps(manifest) + "\n", encoding="utf-8")
