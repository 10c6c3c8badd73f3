"""The texts and the models that all runners of a race get."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import chain, cycle, islice
from tempfile import TemporaryDirectory
from typing import Any

import torch
import transformers

from tether.errors import TetherError
from tether.kernels.precision import usual_precision
from tether.runtime import prepare_device
from tether.summarization.corpus import SPLITS, Record
from tether.summarization.data.reading import read_corpus
from tether.summarization.settings import ColumnSettings, SplitSettings

T5_SMALL = "google-t5/t5-small"
DISTILGPT2 = "distilbert/distilgpt2"
DISTILBERT = "distilbert/distilbert-base-uncased"
# Each configuration's defaults are the sizes of these models, but for what is given.
SHAPES: dict[str, tuple[str, str, dict[str, Any]]] = {
    T5_SMALL: ("t5", "AutoModelForSeq2SeqLM", {}),
    "facebook/bart-large-cnn": ("bart", "AutoModelForSeq2SeqLM", {"forced_eos_token_id": None}),
    DISTILGPT2: ("gpt2", "AutoModelForCausalLM", {"n_layer": 6}),
    DISTILBERT: ("distilbert", "AutoModel", {}),
}
_IDS = {"pad_token_id": 0, "bos_token_id": 0, "decoder_start_token_id": 0, "eos_token_id": 1}


def read_records(data: str | None) -> list[Record]:
    """Return one record for each document, always in the same shuffled order."""
    if data:
        records = list(read_corpus(data, ColumnSettings(), SplitSettings()).records)
    else:
        from tether.summarization.aclsum import aclsum_records

        records = list(chain.from_iterable(map(aclsum_records, SPLITS)))
    random.Random(0).shuffle(records)
    return list({record.document: record for record in records}.values())


def take(records: Sequence[Record], count: int) -> list[Record]:
    """Return the first records. To repeat some would let Tether's caches skip work."""
    if len(records) < count:
        raise TetherError(f"This needs {count} distinct documents, and there are {len(records)}.")
    return list(records[:count])


def cut(records: Sequence[Record], tokenizer: Any, most: int, fill: bool = False) -> list[Record]:
    """Cut documents to `most` tokens. To `fill` is to go on with the next ones until there."""
    encoded = tokenizer([r.document for r in records], add_special_tokens=False, verbose=False)
    rows, fitted = encoded["input_ids"], []
    for place, record in enumerate(records):
        ids = chain.from_iterable(cycle(rows[place:] + rows[:place])) if fill else rows[place]
        known = (token for token in ids if token != tokenizer.unk_token_id)
        text = " ".join(tokenizer.decode(list(islice(known, most))).split())
        fitted.append(record.model_copy(update={"document": text}))
    return fitted


@contextmanager
def model_source(name: str, records: Sequence[Record], is_random: bool) -> Iterator[str]:
    """Yield a name to load: the model's own, or a folder with its shape and a token per word."""
    if not is_random:
        yield name
        return
    if name not in SHAPES:
        raise TetherError(f"--random-weights knows the shapes of {', '.join(SHAPES)}.")
    kind, auto, sizes = SHAPES[name]
    config = transformers.AutoConfig.for_model(kind, **sizes, **_IDS)
    torch.manual_seed(0)
    with TemporaryDirectory() as parent:
        folder = f"{parent}/{name}"
        getattr(transformers, auto).from_config(config).save_pretrained(folder)
        _word_tokenizer(records, config.vocab_size).save_pretrained(folder)
        yield folder


def peer_type() -> torch.dtype:
    """Return the type that Tether multiplies in by default, for a peer to do the same."""
    return torch.bfloat16 if usual_precision(prepare_device()) == "bf16" else torch.float32


def require(package: str) -> None:
    """Say how to install a peer that is missing."""
    if not find_spec(package):
        raise TetherError(f"The peer {package} is missing: pip install -e '.[bench]'")


def _word_tokenizer(records: Sequence[Record], size: int) -> Any:
    counts = Counter(word for r in records for word in f"{r.document} {r.summaries[0]}".split())
    words = chain((word for word, _ in counts.most_common()), map("w{}".format, range(size)))
    letters = sorted({letter for word in counts for letter in word})  # For the rarest words.
    distinct = dict.fromkeys(["<pad>", "</s>", "<unk>", "▁", *letters, *(f"▁{w}" for w in words)])
    pieces = islice(distinct, size)
    vocabulary = [(piece, -1.0) for piece in pieces]
    return transformers.T5Tokenizer(
        vocab=vocabulary, extra_ids=0, cls_token="<pad>", sep_token="</s>", model_max_length=1024
    )
