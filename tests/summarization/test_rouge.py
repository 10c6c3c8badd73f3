import gzip
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer

from tether.summarization.metrics.rouge import VARIANTS, rouge
from tether.summarization.sentences import sentences

PEER = RougeScorer(VARIANTS, use_stemmer=True)


def one(candidate, *references):
    return {name: values[0] for name, values in rouge([candidate], [references]).items()}


def peer(candidate, reference):
    scores = PEER.score("\n".join(sentences(reference)), "\n".join(sentences(candidate)))
    return {name: score.fmeasure for name, score in scores.items()}


def read_lines(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


WORDS = "The cat cats running runs ran. Dr. it's 3.5 U.S. well-known ties dying , ! \n “so” —"
ENGLISH = st.lists(st.sampled_from(WORDS.split(" ")), max_size=25).map(" ".join)


@given(ENGLISH, ENGLISH)
def test_equals_rouge_score_on_english(candidate, reference):
    assert one(candidate, reference) == peer(candidate, reference)


def test_equals_rouge_score_on_english_with_a_foreign_word():
    pair = "The naïve owner of the café left town.", "A naive owner sold the café and left."
    assert one(*pair) == peer(*pair)


@pytest.mark.parametrize(
    ("candidate", "reference", "expected"),
    [
        ("кот спит", "кот спит", 1.0),
        ("Кот спит", "кот ест", 0.5),
        ("猫在睡觉", "猫在吃饭", 0.5),
        ("बिल्ली सोती", "बिल्ली खाती", 0.5),
        ("แมวนอน", "แมวกิน", 2 * 4 / (6 + 5)),
        ("má tôi", "mà tôi", 0.5),
        ("cats 猫", "cat 狗", 0.5),
    ],
)
def test_other_scripts(candidate, reference, expected):
    assert one(candidate, reference)["rouge1"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("first", "second"),
    [("Cats sleep. ", "Dogs bark. "), ("Кот спит. ", "Пёс лает. "), ("猫睡。", "狗叫。")],
)
def test_lsum_splits_sentences_without_line_breaks(first, second):
    scores = one(first + second, second + first)
    assert (scores["rougeL"], scores["rougeLsum"]) == (0.5, 1.0)


def test_words_are_stemmed():
    assert one("cat runs", "cats running") == dict.fromkeys(VARIANTS, 1.0)


def test_alternative_references_score_by_their_maximum():
    scores = one("a b c d", "d c b a", "a b x y")
    assert (scores["rouge1"], scores["rouge2"]) == (1.0, pytest.approx(1 / 3))


def test_abbreviations_end_no_sentence():
    text = "Dr. Li met Mr. Wu, e.g. at 3.5 km. He left!\nBye"
    assert sentences(text) == ["Dr. Li met Mr. Wu, e.g. at 3.5 km.", "He left!", "Bye"]


def test_equals_rouge_score_on_system_outputs(test_data):
    rows = read_lines(test_data / "oracles/cnndm-system-outputs.jsonl.gz")
    for row in rows:
        assert one(row["candidate"], row["reference"]) == peer(row["candidate"], row["reference"])
    assert len(rows) == 1000


def test_published_values_of_google(test_data):
    cases = json.loads((test_data / "oracles/rouge-google.json").read_bytes())
    # Ours always stems. An unstemmed case applies if stemming leaves the peer's value as it is.
    applicable = [
        case
        for case in cases
        if case["stemming"]
        or peer(case["candidate"], case["reference"])[case["metric"]]
        == pytest.approx(case["f"], abs=case["tolerance"])
    ]
    assert len(applicable) >= 14
    for case in applicable:
        score = one(case["candidate"], case["reference"])[case["metric"]]
        assert score == pytest.approx(case["f"], abs=case["tolerance"])


def test_published_values_of_summeval(test_data):
    single = json.loads((test_data / "oracles/rouge-summeval.json").read_bytes())["single"]
    scores = one(single["candidate"], single["reference"])
    assert scores["rouge2"] == pytest.approx(single["expected"]["rouge_2_f_score"], abs=1e-4)
    assert scores["rougeLsum"] == pytest.approx(single["expected"]["rouge_l_f_score"], abs=1e-4)


def test_close_to_the_perl_tool_on_realsumm(test_data):
    rows = read_lines(test_data / "oracles/realsumm-scores.jsonl.gz")
    scores = rouge([row["candidate"] for row in rows], [[row["reference"]] for row in rows])
    # The publishers' references differ a little from those that their scores were computed on.
    for ours, theirs, bound in [("1", "1", 0.006), ("2", "2", 0.003), ("Lsum", "l", 0.016)]:
        published = [row["scores"][f"rouge_{theirs}_f_score"] for row in rows]
        assert np.abs(scores[f"rouge{ours}"] - published).mean() < bound
