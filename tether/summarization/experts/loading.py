"""Loading each model once, and running it on batches of similar lengths."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from tokenizers import Encoding
from tqdm import tqdm
from transformers import AutoTokenizer, logging

from tether.errors import TetherError
from tether.kernels.layers import speed_up_layers
from tether.runtime import prepare_device
from tether.summarization.experts.batching import even_batches

MAX_TOKENS = 512
_OVERLAP = 64


@dataclass(frozen=True)
class Expert:
    """A model with its tokenizer."""

    model: Any
    tokenizer: Any

    @torch.no_grad()
    def read(
        self, texts: Sequence[str], others: Sequence[str] | None = None, cut: str = "only_first"
    ) -> Iterator[tuple[int, Encoding, list[torch.Tensor]]]:
        """Yield a text's number, tokens and logits for each window of it, in no fixed order."""
        if not texts:
            return
        window = min(MAX_TOKENS, self.tokenizer.model_max_length)
        encoded = self.tokenizer(
            list(texts),
            others and list(others),
            truncation=cut,
            max_length=window,
            stride=min(_OVERLAP, window // 8),
            return_overflowing_tokens=True,
        )
        owners = encoded.pop("overflow_to_sample_mapping")
        with tqdm(total=len(owners), unit="text", leave=False, delay=5) as bar:
            for rows in even_batches(
                list(map(len, encoded["input_ids"])), self.model.device.type == "cpu"
            ):
                batch = {key: [values[row] for row in rows] for key, values in encoded.items()}
                padded = self.tokenizer.pad(batch, padding_side="right", return_tensors="pt")
                output = self.model(**padded.to(self.model.device))
                logits = [v.float().cpu() for k, v in output.items() if k.endswith("logits")]
                for place, row in enumerate(rows):
                    yield owners[row], encoded.encodings[row], [part[place] for part in logits]
                bar.update(len(rows))

    def shortened(self, text: str) -> str:
        """Cut a question or a claim, so that it leaves room for the text that it is about."""
        room = min(MAX_TOKENS, self.tokenizer.model_max_length) // 2
        ends = self.tokenizer(text, add_special_tokens=False, verbose=False).encodings[0].offsets
        return text[: ends[room][0]] if len(ends) > room else text


@cache
def load_expert(kind: Any, name: str) -> Expert:
    """Load a model as one of transformers' Auto classes. It must have been trained for that."""
    try:
        with without_load_report():
            model, report = kind.from_pretrained(
                name, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
            )
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise TetherError(f"Cannot load the model {name}: {error}") from error
    if report["missing_keys"]:
        task = kind.__name__.removeprefix("AutoModelFor")
        raise TetherError(f"{name} has not been trained for {task}, and would answer at random.")
    speed_up_layers(model)
    return Expert(model.to(prepare_device()).eval(), tokenizer)


@contextmanager
def without_load_report() -> Iterator[None]:
    """Keep transformers from listing the layers that were left out on purpose."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
