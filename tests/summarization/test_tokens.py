import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import toys
from tether.errors import TetherError
from tether.summarization.codec import Codec
from tether.summarization.corpus import Record
from tether.summarization.examples import check_reachable
from tether.summarization.generation.writing import write_summaries
from tether.summarization.losses import Losses
from tether.summarization.model.families import policy_for
from tether.summarization.model.storage import load_tokenizer
from tether.summarization.selection import select
from tether.summarization.settings import WindowSettings
from tether.summarization.tokens import TokenArray, write_tokens
from tether.summarization.windows import Windows


def windows(tokenizer, **settings):
    return Windows(tokenizer.backend_tokenizer, WindowSettings(**settings))


def test_long_texts_are_cut_and_counted_and_keep_their_prefix_and_end(tmp_path, t5_tokenizer):
    records = [
        Record(id="long", document="cats sleep " * 1000, summaries=["dogs bark " * 100]),
        Record(id="short", document="Cats sleep.", summaries=["They sleep."]),
    ]
    by_head = windows(t5_tokenizer, max_summary_tokens=128, long_documents="head")
    lost = write_tokens(records, by_head, tmp_path / "train")
    whole = len(t5_tokenizer("summarize: " + records[0].document).input_ids)
    assert (lost["documents"].texts_cut, lost["documents"].tokens_cut) == (1, whole - 512)
    assert lost["summaries"].describe() == (
        "1 of 2 are longer than the window, which cuts 35.6% of all tokens"
    )

    sources, targets = (TokenArray(tmp_path / "train" / name) for name in ("sources", "targets"))
    stock = t5_tokenizer(["summarize: " + r.document for r in records], truncation=True).input_ids
    assert [sources[index].tolist() for index in range(len(sources))] == stock
    assert isinstance(sources[0].base, np.memmap)
    assert (len(targets[0]), targets[0][-1]) == (128, t5_tokenizer.eos_token_id)
    assert t5_tokenizer.unk_token_id not in sources[0]


def test_a_text_that_just_fits_is_not_cut():
    texts = ["cats sleep here", "cats sleep here now"]
    fitted = windows(toys.tokenizer(), max_summary_tokens=4).summaries(texts)
    assert [(len(text.tokens), text.whole_length) for text in fitted] == [(4, 4), (4, 5)]


def test_a_tokenizer_with_a_start_token_keeps_it():
    tokenizer, text = load_tokenizer("FacebookAI/roberta-base"), "Cats sleep. " * 30
    [fitted] = windows(tokenizer, max_summary_tokens=20).summaries([text])
    assert fitted.tokens.tolist() == tokenizer(text, truncation=True, max_length=20).input_ids


@pytest.mark.parametrize("place", [40, 150, 299])
def test_what_is_new_is_read_wherever_it_stands_in_a_long_document(t5_tokenizer, place):
    sentences = [f"The committee met again on day {day % 7} and adjourned." for day in range(300)]
    sentences[place] = news = "A volcano buried the harbour under ash."
    [fitted] = windows(t5_tokenizer, max_document_tokens=128).documents([" ".join(sentences)])
    text = t5_tokenizer.decode(fitted.tokens.tolist(), skip_special_tokens=True)
    assert text.startswith(f"summarize: {sentences[0]} {sentences[1]}")
    assert news in text
    assert 110 < len(fitted.tokens) <= 128


@given(lengths=st.lists(st.integers(1, 90), min_size=1, max_size=20), budget=st.integers(14, 200))
def test_a_selection_fits_keeps_the_order_and_wastes_little(lengths, budget):
    tokens = iter(range(sum(lengths)))
    chosen = select([[next(tokens) for _ in range(length)] for length in lengths], budget)
    assert chosen == sorted(set(chosen))
    assert min(sum(lengths), 0.75 * budget) <= len(chosen) <= budget


@pytest.mark.parametrize(
    ("text", "is_refused"),
    [
        ("Правительство объявило о новых мерах поддержки школ.", True),
        ("政府宣布了新的措施。", True),
        ("Rząd ogłosił nowe środki wsparcia dla szkół.", True),
        ("Die Straße ist für Fußgänger geöffnet.", False),
        ("The mayor of Łódź paid {5} ~ for it. 🙂 " + "That was all that he said. " * 20, False),
    ],
)
def test_a_script_that_t5_lacks_is_refused_with_a_model_that_has_it(t5_tokenizer, text, is_refused):
    losses = Losses()
    losses.add(*windows(t5_tokenizer).documents([text]))
    assert ("google/mt5-small" in losses.alphabet_problem("t5", "it")) == is_refused


def test_a_bin_beyond_the_cap_is_refused():
    check_reachable(toys.examples(50), toys.controls(), max_tokens=12)
    with pytest.raises(TetherError, match=r"max_summary_tokens: 8 .* 7\+ words"):
        check_reachable(toys.examples(50), toys.controls(), max_tokens=8)


def test_a_document_of_2000_words_is_summarized():
    record = Record(id="", document="cats sleep " * 1000, summaries=["cats"])
    [output] = write_summaries(toys.policy(), toys.examples_of([record]), 8)
    assert output.text


def test_special_tokens_in_a_text_stay_text(t5_tokenizer):
    [fitted] = windows(t5_tokenizer).summaries(["old </s> new <pad> <extra_id_0>"])
    assert set(fitted.tokens[:-1]) & set(t5_tokenizer.all_special_ids) == {
        t5_tokenizer.unk_token_id
    }


def test_signals_need_no_token_that_t5_lacks_and_requests_come_from_the_original(t5_tokenizer):
    policy = policy_for(toys.stock_model(vocab_size=32128), t5_tokenizer)
    policy.add_controls(toys.controls("bin_token"))
    assert len(policy.tokenizer) == 32100

    record = Record(id="", document="x", summaries=["Ł 猫 {x} ~ 犬 one"])
    [example] = toys.examples_of([record], t5_tokenizer)
    assert t5_tokenizer.decode(example.target.tolist(), skip_special_tokens=True).split() == [
        "x",
        "one",
    ]
    assert example.request == {"words": [4, 6]}


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("a ratio of 10^6 at ±3 °C", "a ratio of 10^6 at ±3 °C"),
        ("x < 5 in C:\\temp, says Łukasz from Łódź", "x < 5 in C:\\temp, says Łukasz from Łódź"),
        ("cats~dogs", "cats⁇dogs"),
    ],
)
def test_what_the_tokenizer_lacks_is_put_back_from_the_document(t5_tokenizer, written, expected):
    document = "Łukasz from Łódź found a ratio of 10^6 at ±3 °C, so x < 5 in C:\\temp."
    assert (
        Codec(t5_tokenizer.backend_tokenizer).decode(t5_tokenizer.encode(written), document)
        == expected
    )
