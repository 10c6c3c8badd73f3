"""BERTScore F1, computed by bert-score's own functions and guarded against its faults.

Empty texts score 0, RoBERTa keeps its leading space, long texts are cut to the model's window,
and idf is off: fitted on a few references, it gives NaN.
"""

from collections import defaultdict
from collections.abc import Sequence
from importlib.metadata import version

import numpy as np
import torch
from bert_score.utils import get_bert_embedding, greedy_cos_idf, model2layers
from cachetools import LRUCache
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
        self._references: LRUCache[str, tuple[Tensor, ...]] = LRUCache(
            MAX_CACHE_BYTES, lambda parts: parts[0].nbytes
        )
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
            embedded = self._embed({text for first, rest in some for text in (first, *rest)})
            references_here = {text for _, rest in some for text in rest} & embedded.keys()
            self._references.update({text: embedded[text] for text in sorted(references_here)})
            for candidate, alternatives in some:
                mine = embedded.get(candidate)
                scores.append(max(_f1(mine, embedded.get(other)) for other in alternatives))
        return np.array(scores)

    def _embed(self, texts: set[str]) -> dict[str, tuple[Tensor, ...]]:
        """Return the embeddings, mask and weights of each text that is not empty."""
        embedded = {text: self._references[text] for text in texts if text in self._references}
        # A fixed order gives the same batches, and so the same bits, in every run.
        new = sorted(filter(str.strip, texts - embedded.keys()))
        lengths = [len(self._tokenizer.tokenize(text, verbose=False)) for text in new]
        batches = list(even_batches(lengths, self._device.type == "cpu"))
        for places in tqdm(batches, "BERTScore", leave=False, delay=5):
            batch = [new[place] for place in places]
            parts = get_bert_embedding(
                batch, self._model, self._tokenizer, self._weights, device=self._device
            )
            for row, (text, length) in enumerate(zip(batch, parts[1].sum(1), strict=True)):
                embedded[text] = tuple(
                    part[row : row + 1, :length].to("cpu", copy=True) for part in parts
                )
        return embedded


def _f1(candidate: tuple[Tensor, ...] | None, reference: tuple[Tensor, ...] | None) -> float:
    if candidate is None or reference is None:
        return 0.0
    # bert-score normalises its arguments in place.
    _, _, f1 = greedy_cos_idf(*(part.clone() for part in (*reference, *candidate)))
    return float(f1)
