import json
import shutil

import bert_score
import pytest
import torch
from huggingface_hub import hf_hub_download

from tether.errors import TetherError
from tether.summarization.metrics import bertscore
from tether.summarization.metrics.baselines import find_baseline
from tether.summarization.metrics.bertscore import BertScore

CPU = torch.device("cpu")
SMALL = "distilbert/distilbert-base-uncased"
PAIR = ["This is a cat"], [["A cat sat on a mat"]]


@pytest.fixture(scope="module")
def small():
    return BertScore(SMALL, "en", CPU)


def test_equals_bert_score_where_that_is_right(small, monkeypatch):
    monkeypatch.setattr(bertscore, "_CANDIDATES_AT_ONCE", 2)
    candidates = ["A cat sleeps.", "Stocks fell sharply on Monday, again.", "It rains."]
    references = [["The cat is asleep."], ["Markets dropped.", "Stocks fell."], ["A cat sleeps."]]
    options = {"lang": "en", "rescale_with_baseline": True, "batch_size": 1}
    baseline = find_baseline(SMALL, "en")[1]
    *_, expected = bert_score.score(
        candidates, references, SMALL, num_layers=5, baseline_path=baseline, **options
    )
    assert small(candidates, references) == pytest.approx(expected.numpy(), abs=1e-5)


def test_roberta_keeps_its_leading_space_and_is_rescaled():
    scorer = BertScore("FacebookAI/roberta-base", "en", CPU)
    assert scorer.raw(*PAIR) == pytest.approx([0.8829], abs=1e-4)
    assert scorer(*PAIR) == pytest.approx([0.369], abs=1e-3)
    assert "model:FacebookAI/roberta-base|layer:10|idf:no|rescaled:en" in scorer.signature


def test_empty_texts_score_zero_and_stay_in_the_list(small):
    scores = small.raw(["", " ", "a cat", "\u200b", "a cat"], [["a cat"]] * 4 + [[""]])
    assert scores == pytest.approx([0, 0, 1, 0, 0], abs=1e-6)


def test_one_identical_pair_scores_one(small):
    assert small(["A cat"], [["A cat"]]) == pytest.approx([1.0], abs=1e-5)


def test_a_tokenizer_with_no_length_limit_scores_a_long_text(tmp_path):
    folder = tmp_path / "distilbert-base-uncased"
    folder.mkdir()
    for name in ("config.json", "model.safetensors", "tokenizer.json"):
        shutil.copy(hf_hub_download(SMALL, name), folder)
    text = "cats sleep " * 300
    assert BertScore(str(folder), "en", CPU)([text], [[text]]) == pytest.approx([1.0], abs=1e-5)


@pytest.mark.parametrize(
    ("model", "language", "key"),
    [("google-t5/t5-small", "en", "bertscore_model"), (SMALL, "tlh", "language")],
)
def test_a_missing_baseline_is_an_error(model, language, key):
    with pytest.raises(TetherError, match=f"score.{key}"):
        BertScore(model, language, CPU)


def test_published_values(test_data):
    oracle = json.loads((test_data / "oracles/bertscore.json").read_bytes())
    try:
        scorer = BertScore("FacebookAI/roberta-large", "en", CPU)
    except TetherError as error:
        pytest.skip(str(error))
    texts = oracle["candidates"], [[reference] for reference in oracle["references"]]
    expected = {case["name"]: case["f"] for case in oracle["cases"]}
    assert scorer.raw(*texts) == pytest.approx(expected["score"], abs=1e-5)
    assert scorer(*texts) == pytest.approx(expected["score_rescale"], abs=1e-4)
