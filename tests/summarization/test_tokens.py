import numpy as np
import pytest

from tests import toys
from tether.errors import TetherError
from tether.summarization.corpus import Record
from tether.summarization.examples import check_reachable
from tether.summarization.generation.writing import write_summaries
from tether.summarization.model.policy import Policy
from tether.summarization.settings import ModelSettings
from tether.summarization.tokens import TokenArray, detokenize, tokenize, write_tokens


def test_long_texts_are_cut_and_counted_and_keep_their_prefix_and_end(tmp_path, t5_tokenizer):
    records = [
        Record(id="long", document="cats sleep " * 1000, summaries=["dogs bark " * 100]),
        Record(id="short", document="Cats sleep.", summaries=["They sleep."]),
    ]
    counts = write_tokens(
        records, t5_tokenizer, ModelSettings(name="t5", max_summary_tokens=128), tmp_path / "train"
    )
    assert counts == {"records": 2, "documents_cut": 1, "summaries_cut": 1}

    sources, targets = (TokenArray(tmp_path / "train" / name) for name in ("sources", "targets"))
    stock = t5_tokenizer(["summarize: " + r.document for r in records], truncation=True).input_ids
    assert [sources[index].tolist() for index in range(len(sources))] == stock
    assert isinstance(sources[0].base, np.memmap)
    assert (len(targets[0]), targets[0][-1]) == (128, t5_tokenizer.eos_token_id)
    assert t5_tokenizer.unk_token_id not in sources[0]


def test_a_text_that_just_fits_is_not_cut():
    texts = ["cats sleep here", "cats sleep here now"]
    assert [cut for _, cut in tokenize(toys.tokenizer(), texts, 4)] == [False, True]


def test_a_bin_beyond_the_cap_is_refused():
    check_reachable(toys.examples(50), max_tokens=12)
    with pytest.raises(TetherError, match=r"max_summary_tokens: 8 .* \[7, None\]"):
        check_reachable(toys.examples(50), max_tokens=8)


def test_a_document_of_2000_words_is_summarized():
    record = Record(id="", document="cats sleep " * 1000, summaries=["cats"])
    [output] = write_summaries(toys.policy(), toys.examples_of([record]), 8)
    assert output.text


def test_special_tokens_in_a_text_stay_text(t5_tokenizer):
    [(tokens, _)] = tokenize(t5_tokenizer, ["old </s> new <pad> <extra_id_0>"], 50)
    assert set(tokens[:-1]) & set(t5_tokenizer.all_special_ids) == {t5_tokenizer.unk_token_id}


def test_signals_need_no_token_that_t5_lacks_and_requests_come_from_the_original(t5_tokenizer):
    policy = Policy(toys.stock_model(vocab_size=32128), t5_tokenizer)
    policy.add_controls(toys.controls("bin_token"))
    assert len(policy.tokenizer) == 32100

    record = Record(id="", document="x", summaries=["Ł 猫 {x} ~ 犬 one"])
    [example] = toys.examples_of([record], t5_tokenizer)
    assert detokenize(t5_tokenizer, [example.target.tolist()]) == ["x one"]
    assert example.request == {"words": [4, 6]}
