"""Models that Tether did not train, through its engine, against transformers' `generate`."""

from copy import deepcopy

import pytest
import torch
import transformers

from tests import toys
from tether.errors import TetherError
from tether.summarization.generation.writing import read_outputs, write_summaries
from tether.summarization.model.policy import Policy
from tether.summarization.model.storage import load_model, load_pretrained

LIKE_BART = {
    "d_model": 32,
    "init_std": 0.3,
    "max_position_embeddings": 64,
    **{f"{side}_layers": 2 for side in ("encoder", "decoder")},
    **{f"{side}_attention_heads": 4 for side in ("encoder", "decoder")},
    **{f"{side}_ffn_dim": 64 for side in ("encoder", "decoder")},
}
LIKE_T5 = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 2, "num_heads": 4}
ARCHITECTURES = {
    "bart": LIKE_BART,
    "mbart": LIKE_BART,
    "pegasus": LIKE_BART,
    "mt5": LIKE_T5,
    # These take the plain route.
    "led": LIKE_BART | {"attention_window": 4},
    "longt5": LIKE_T5,
    "umt5": LIKE_T5,
}
ADVICE = {"no_repeat_ngram_size": 2, "min_length": 5, "forced_bos_token_id": 3}


def saved_model(folder, kind, **advice):
    torch.manual_seed(0)
    ids = {"pad_token_id": 0, "eos_token_id": toys.END, "decoder_start_token_id": 0}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(toys.tokenizer()), **ids, **ARCHITECTURES[kind]
    )
    model = transformers.AutoModelForSeq2SeqLM.from_config(config).eval()
    if hasattr(model, "final_logits_bias"):
        model.final_logits_bias[0, toys.END] = 2.5
    model.generation_config = transformers.GenerationConfig(**ids, **advice)
    deepcopy(model).save_pretrained(folder)
    toys.tokenizer().save_pretrained(folder)
    return model


@pytest.mark.parametrize("kind", ARCHITECTURES)
@pytest.mark.parametrize(
    "advice", [{}, ADVICE | {"num_beams": 2, "early_stopping": True}], ids=["plain", "advised"]
)
def test_the_summaries_are_those_of_transformers(tmp_path, kind, advice):
    stock, examples = saved_model(tmp_path, kind, **advice), toys.examples(6)
    model = load_model(tmp_path)
    assert isinstance(model, Policy) == (kind == "mt5")
    for beams in (1, 3):
        expected = [toys.stock_generate(stock, [e], 12, num_beams=beams)[0] for e in examples]
        assert write_summaries(model, examples, 12, beams) == read_outputs(
            model, examples, expected
        )


def test_only_the_t5_family_is_trained(tmp_path):
    saved_model(tmp_path, "bart")
    with pytest.raises(TetherError, match=r"is a bart model. Tether trains the T5 family"):
        load_pretrained(tmp_path)


def test_the_prefix_and_the_window_come_from_the_models_own_files(tmp_path):
    saved_model(tmp_path, "bart")
    windows = [load_model(source).windows for source in (tmp_path, "google-t5/t5-small")]
    assert [(w.prefix, w.max_document_tokens) for w in windows] == [("", 64), ("summarize: ", 512)]
