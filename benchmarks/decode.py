"""`Summarizer.summarize` against transformers' `generate`: python -m benchmarks.decode.

Both go from text to text. The models have random weights, so nothing is downloaded and no summary
ends early. The peer gets its documents sorted by length, in batches.
"""

import argparse
import warnings
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSeq2SeqLM, BartConfig, T5Config

from benchmarks.timing import Timing, print_results, race
from benchmarks.words import word_tokenizer
from tether.runtime import autocast, prepare_device
from tether.summarization.model.families import policy_for
from tether.summarization.settings import WindowSettings
from tether.summarization.summarizer import Summarizer

IDS = {"decoder_start_token_id": 0, "pad_token_id": 0, "eos_token_id": 1}
BART_BASE = {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in {"layers": 6, "attention_heads": 12, "ffn_dim": 3072}.items()
}
T5_SMALL = T5Config.from_dict(IDS)  # The defaults are its sizes.
CASES: dict[str, tuple[Any, int]] = {
    "t5_small_beam_5": (T5_SMALL, 5),
    "t5_small_greedy": (T5_SMALL, 1),
    "bart_base_beam_5": (
        BartConfig.from_dict({"d_model": 768, "forced_eos_token_id": None} | BART_BASE | IDS),
        5,
    ),
}


def time_case(config: Any, beam_size: int, size: argparse.Namespace) -> Timing:
    """Race the two on documents of mixed lengths, and check that they write the same."""
    torch.manual_seed(0)
    stock = AutoModelForSeq2SeqLM.from_config(config).to(prepare_device()).eval()
    tokenizer = word_tokenizer(config.vocab_size)
    model = policy_for(
        deepcopy(stock), deepcopy(tokenizer)
    )  # The peer leaves its tokenizer padding.
    model.windows = WindowSettings(prefix="")
    summarizer = Summarizer(model, "random")
    random = np.random.default_rng(0)
    lengths = np.sort(random.integers(100, 500, size.documents))
    documents = tokenizer.batch_decode([random.integers(3, config.vocab_size, n) for n in lengths])
    written: dict[str, list[str]] = {}

    def peer(_: int) -> None:
        written["peer"] = []
        for start in range(0, len(documents), size.peer_batch):
            batch = tokenizer(
                documents[start:][: size.peer_batch], padding=True, return_tensors="pt"
            )
            with autocast(stock.device):
                ids = stock.generate(
                    **batch.to(stock.device), num_beams=beam_size, max_new_tokens=size.tokens
                )
            written["peer"] += tokenizer.batch_decode(ids, skip_special_tokens=True)

    def ours(_: int) -> None:
        written["ours"] = summarizer.summarize(documents, None, None, beam_size, size.tokens)

    timing = race(peer, ours, size.rounds)
    equal = sum(a == b for a, b in zip(*written.values(), strict=True))
    print(
        f"{config.model_type}, beam {beam_size}: {equal} of {len(documents)} summaries are equal."
    )
    return timing


def main() -> None:
    """Run the cases that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--documents", type=int, default=8)
    parser.add_argument("--peer-batch", type=int, default=8)
    parser.add_argument("--tokens", type=int, default=48)
    parser.add_argument("--rounds", type=int, default=3)
    size = parser.parse_args()
    warnings.simplefilter("ignore")  # That no summary ends is intended.
    print_results({case: time_case(*CASES[case], size) for case in size.cases})


if __name__ == "__main__":
    main()
