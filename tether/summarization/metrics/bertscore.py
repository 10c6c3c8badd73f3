"""BERTScore F1, computed by bert-score's own functions and guarded against its faults.

Empty texts score 0, RoBERTa keeps its leading space, long texts are cut to the model's window,
and idf is off: fitted on a few references, it gives NaN.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import torch
from bert_score.utils import get_bert_embedding, greedy_cos_idf, model2layers
from cachetools import LRUCache, cached
from torch import Tensor
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer

from tether.errors import TetherError
from tether.kernels.layers import speed_up_layers
from tether.summarization.experts.batching import even_batches
from tether.summarization.experts.loading import without_load_report
from tether.summarization.metrics.baselines import find_baseline

MAX_TOKENS = 512
MAX_CACHE_BYTES = 2**29  # For the embeddings of references.
_CANDIDATES_AT_ONCE = 1024  # Bounds the embeddings that are held.

# The embeddings, mask and weights of each text that is not empty.
Embedded = dict[str, tuple[Tensor, ...]]


class BertScore:
    """Scores with one model, at the layer that bert-score recommends for it."""

    def __init__(self, model: str, language: str, device: torch.device) -> None:
        short_name, baseline_file = find_baseline(model, language)
        layer = model2layers[short_name]
        self.baseline = float(np.genfromtxt(baseline_file, delimiter=",", names=True)["F"][layer])
        self.signature = (
            f"F1|model:{model}|layer:{layer}|idf:no|rescaled:{language}|references:max"
            f"|bert-score:{version('bert-score')}|transformers:{version('transformers')}"
        )
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(
                model, add_prefix_space=True, model_max_length=MAX_TOKENS, trust_remote_code=False
            )
            with without_load_report():
                encoder = AutoModel.from_pretrained(
                    model, num_hidden_layers=layer, trust_remote_code=False
                )
        except (OSError, ValueError) as error:
            raise TetherError(f"Cannot load the BERTScore model {model}: {error}") from error
        speed_up_layers(encoder)
        self._model = encoder.to(device).eval()
        self._device = device
        # Kept by the batch, on which their last bits hang, so that no score depends on the past.
        room: LRUCache[Any, Embedded] = LRUCache(
            MAX_CACHE_BYTES, lambda batch: sum(parts[0].nbytes for parts in batch.values())
        )
        self._embed_references = cached(room)(self._embed_batch)
        ignored = (self._tokenizer.cls_token_id, self._tokenizer.sep_token_id)
        self._weights = defaultdict(lambda: 1.0, dict.fromkeys(ignored, 0.0))

    def __call__(
        self, candidates: Sequence[str], references: Sequence[Sequence[str]]
    ) -> np.ndarray:
        """Return scores rescaled so that unrelated texts get about 0, and equal ones 1."""
        return (self.raw(candidates, references) - self.baseline) / (1 - self.baseline)

    def raw(self, candidates: Sequence[str], references: Sequence[Sequence[str]]) -> np.ndarray:
        """Return each candidate's F1 with the best of its references, not rescaled."""
        pairs = list(zip(candidates, references, strict=True))
        scores = []
        for start in range(0, len(pairs), _CANDIDATES_AT_ONCE):
            some = pairs[start : start + _CANDIDATES_AT_ONCE]
            mine = self._embed((first for first, _ in some), self._embed_batch)
            theirs = self._embed(
                (text for _, rest in some for text in rest), self._embed_references
            )
            for candidate, alternatives in some:
                scores.append(max(_f1(mine.get(candidate), theirs.get(a)) for a in alternatives))
        return np.array(scores)

    def _embed(
        self, texts: Iterable[str], embed: Callable[[tuple[str, ...]], Embedded]
    ) -> Embedded:
        # A fixed order gives the same batches, and so the same bits, in every run.
        distinct = sorted(set(filter(str.strip, texts)))
        lengths = [len(self._tokenizer.tokenize(text, verbose=False)) for text in distinct]
        batches = list(even_batches(lengths, self._device.type == "cpu"))
        embedded: Embedded = {}
        for places in tqdm(batches, "BERTScore", leave=False, delay=5):
            embedded |= embed(tuple(distinct[place] for place in places))
        return embedded

    def _embed_batch(self, batch: tuple[str, ...]) -> Embedded:
        parts = get_bert_embedding(
            list(batch), self._model, self._tokenizer, self._weights, device=self._device
        )
        return {
            text: tuple(part[row : row + 1, :length].to("cpu", copy=True) for part in parts)
            for row, (text, length) in enumerate(zip(batch, parts[1].sum(1), strict=True))
        }


def _f1(candidate: tuple[Tensor, ...] | None, reference: tuple[Tensor, ...] | None) -> float:
    if candidate is None or reference is None:
        return 0.0
    # bert-score normalises its arguments in place.
    _, _, f1 = greedy_cos_idf(*(part.clone() for part in (*reference, *candidate)))
    return float(f1)
