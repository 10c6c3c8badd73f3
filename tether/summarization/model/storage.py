"""Model folders: transformers' own files, plus tether.json and the signals' weights.

Loading runs no code from a model: Tether writes JSON and safetensors, takes no remote code, and
reads others' pickled weights only with PyTorch's `weights_only`.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from transformers import (
    AutoConfig,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
    PreTrainedTokenizerBase,
)
from transformers.utils import cached_file

from tether.errors import TetherError
from tether.summarization.model.manifest import MANIFEST, Manifest
from tether.summarization.model.policy import Policy
from tether.summarization.model.seq2seq import T5_FAMILY, Seq2Seq
from tether.summarization.settings import MAX_DOCUMENT_TOKENS, WindowSettings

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


def load_model(source: str | Path) -> Seq2Seq:
    """Load a folder that Tether wrote, or any encoder-decoder model from a folder or the hub."""
    if not Path(source).is_dir() and (isinstance(source, Path) or not _HUB_NAME.fullmatch(source)):
        raise TetherError(f"{source} is neither a model's folder nor the name of one on the hub.")
    with _explained(source):
        file = cached_file(source, MANIFEST, _raise_exceptions_for_missing_entries=False)
        manifest = Manifest.load(Path(file)) if file else None
        if manifest is None and Path(source, SIGNALS).exists():
            raise TetherError(f"{source} has lost its {MANIFEST}. Copy the whole folder.")
        model = _load_weights(source)
        if manifest is None:
            model.advice, model.windows = model.model.generation_config, _own_windows(model)
            return model
        model.windows = manifest.windows
        if manifest.controls:
            model = _trainable(model, source)
            model.add_controls(manifest.controls)
            model.signals.load_state_dict(load_file(str(cached_file(source, SIGNALS))))
        return model


def load_policy(folder: Path) -> Policy:
    """Load what `save_policy` wrote."""
    return _trainable(load_model(folder), folder)


def load_pretrained(source: str | Path) -> Policy:
    """Load a model to train, with no controls."""
    with _explained(source):
        return _trainable(_load_weights(source), source)


def save_policy(policy: Policy, folder: Path) -> None:
    """Write a folder that holds all that the policy needs."""
    policy.model.save_pretrained(folder)
    policy.tokenizer.save_pretrained(folder)
    if policy.controls:
        save_file(policy.signals.state_dict(), folder / SIGNALS)
    Manifest(windows=policy.windows, controls=policy.controls).save(folder)


def _load_weights(source: str | Path) -> Seq2Seq:
    config = AutoConfig.from_pretrained(source, trust_remote_code=False)
    if not config.is_encoder_decoder:
        raise TetherError(
            f"{source} is a {config.model_type} model, which has no encoder and decoder. Use a "
            "summarizer such as google-t5/t5-small."
        )
    model, report = AutoModelForSeq2SeqLM.from_pretrained(
        source,
        dtype=torch.float32,
        trust_remote_code=False,
        weights_only=True,
        output_loading_info=True,
    )
    if missing := sorted(report["missing_keys"]):
        raise TetherError(f"{source} lacks {len(missing)} of its weights, such as {missing[0]}.")
    kind = Policy if config.model_type in T5_FAMILY else Seq2Seq
    return kind(model, load_tokenizer(source))


def _trainable(model: Seq2Seq, source: str | Path) -> Policy:
    if not isinstance(model, Policy):
        raise TetherError(
            f"{source} is a {model.model.config.model_type} model. Tether trains the T5 family, "
            "such as google-t5/t5-small, google/flan-t5-base or google/mt5-small."
        )
    return model


def _own_windows(model: Seq2Seq) -> WindowSettings:
    """Return the prefix and the windows that a model's own files state."""
    config = model.model.config
    task = (getattr(config, "task_specific_params", None) or {}).get("summarization", {})
    # A tokenizer that states no limit has an astronomical one.
    stated = [limit for limit in [model.tokenizer.model_max_length] if limit < 10**6]
    reads = [*stated, *model.positions("encoder")] or [WindowSettings().max_document_tokens]
    return WindowSettings(
        prefix=task.get("prefix") or getattr(config, "prefix", None) or "",
        max_document_tokens=min(MAX_DOCUMENT_TOKENS, *reads),
    )


@contextmanager
def _explained(source: str | Path) -> Iterator[None]:
    try:
        yield
    except TetherError:
        raise
    except Exception as error:  # Which kind depends on the file that is damaged.
        raise TetherError(f"Cannot load the model {source}: {error}") from error
