"""Model folders: transformers' own files, plus tether.json and the signals' weights.

Loading runs no code from a model: Tether writes JSON and safetensors, takes no remote code, and
reads others' pickled weights only with PyTorch's `weights_only`.
"""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    PreTrainedTokenizerBase,
)
from transformers.utils import cached_file

from tether.errors import TetherError, explained
from tether.summarization.model.families import policy_for
from tether.summarization.model.manifest import MANIFEST, Manifest
from tether.summarization.model.pointer import PointerPolicy
from tether.summarization.model.policy import Policy
from tether.summarization.settings import POINTER_GENERATOR, ModelSettings, PointerSettings

WEIGHTS = "model.safetensors"
SIGNALS = "signals.safetensors"
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")


def load_tokenizer(source: str | Path) -> PreTrainedTokenizerBase:
    """Load the tokenizer of a folder or a hub model."""
    tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise TetherError(f"{source} has no fast tokenizer (tokenizer.json), which Tether needs.")
    # transformers makes up an empty one for a folder that has lost the file.
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise TetherError(f"{source} has no tokenizer files.")
    return tokenizer


def load_policy(source: str | Path) -> Policy:
    """Load a folder that Tether wrote, or any summarizer from a folder or the hub."""
    if not Path(source).is_dir() and (isinstance(source, Path) or not _HUB_NAME.fullmatch(source)):
        raise TetherError(f"{source} is neither a model's folder nor the name of one on the hub.")
    with explained(f"Cannot load the model {source}"):
        file = cached_file(source, MANIFEST, _raise_exceptions_for_missing_entries=False)
        if not file and Path(source, SIGNALS).exists():
            raise TetherError(f"{source} has lost its {MANIFEST}. Copy the whole folder.")
        if not file:
            policy = _load_transformer(source)
            policy.advice = policy.model.generation_config
            return policy
        manifest = Manifest.load(Path(file))
        if manifest.pointer:
            policy = PointerPolicy(manifest.pointer, load_tokenizer(source))
            policy.model.load_state_dict(load_file(str(cached_file(source, WEIGHTS))))
        else:
            policy = _load_transformer(source)
        policy.windows = manifest.windows
        if manifest.controls:
            policy.add_controls(manifest.controls)
            policy.signals.load_state_dict(load_file(str(cached_file(source, SIGNALS))))
        return policy


def load_pretrained(source: str | Path) -> Policy:
    """Load a model to train, with no controls."""
    with explained(f"Cannot load the model {source}"):
        return _load_transformer(source)


def starting_policy(settings: ModelSettings, texts: Iterable[str]) -> Policy:
    """Return the model that params.yaml names. Only one from scratch reads the training texts."""
    if settings.name == POINTER_GENERATOR:
        policy: Policy = PointerPolicy.untrained(settings.pointer or PointerSettings(), texts)
    else:
        policy = load_pretrained(settings.name)
    policy.windows = windows = settings.windows(policy.windows)
    for side, key in (("encoder", "max_document_tokens"), ("decoder", "max_summary_tokens")):
        if getattr(windows, key) > (limit := min(policy.positions(side), default=math.inf)):
            raise TetherError(f"model.{key}: {settings.name} has positions for only {limit}.")
    return policy


def save_policy(policy: Policy, folder: Path) -> None:
    """Write a folder that holds all that the policy needs."""
    manifest = Manifest(windows=policy.windows, controls=policy.controls)
    with explained(f"Cannot write {folder}"):
        policy.tokenizer.save_pretrained(folder)
        if isinstance(policy, PointerPolicy):
            manifest.pointer = policy.settings
            # On a GPU, the weights of a GRU share their memory.
            weights = {name: weight.clone() for name, weight in policy.model.state_dict().items()}
            save_file(weights, folder / WEIGHTS)
        else:
            policy.model.save_pretrained(folder)
        if policy.controls:
            save_file(policy.signals.state_dict(), folder / SIGNALS)
    manifest.save(folder)


def _load_transformer(source: str | Path) -> Policy:
    config = AutoConfig.from_pretrained(source, trust_remote_code=False)
    is_decoder = any(
        name.endswith(("ForCausalLM", "LMHeadModel")) for name in config.architectures or ()
    )
    if not (config.is_encoder_decoder or is_decoder):
        raise TetherError(
            f"{source} is a {config.model_type} model that does not write text. Use a summarizer "
            "such as google-t5/t5-small."
        )
    kind: Any = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
    model, report = kind.from_pretrained(
        source,
        dtype=torch.float32,
        trust_remote_code=False,
        weights_only=True,
        output_loading_info=True,
    )
    if missing := sorted(report["missing_keys"]):
        raise TetherError(f"{source} lacks {len(missing)} of its weights, such as {missing[0]}.")
    return policy_for(model, load_tokenizer(source))
