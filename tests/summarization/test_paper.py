"""Every row of docs/paper.md, on one summary whose values are worked out here."""

import re
from functools import cache
from statistics import fmean

import pytest
import torch
import transformers
from bert_score import BERTScorer
from ruamel.yaml import YAML
from wordfreq import zipf_frequency

from tests import toys
from tests.pipeline.imports import ROOT
from tether.rl.limits import limits_of
from tether.summarization.control_settings import ControlSettings
from tether.summarization.corpus import Record
from tether.summarization.labels import label_corpus
from tether.summarization.settings import CORRUPTION_MODEL, CorruptionSettings, RLSettings
from tether.summarization.terms.judged import QA_MODEL
from tether.summarization.terms.lookup import Terms
from tether.summarization.terms.term import Attempt
from tether.summarization.training.corruption import train_classifier
from tether.summarization.training.judge import Judge

DOCUMENT = (
    "Ada Lovelace wrote the first program in London. The engine was never built. "
    "Babbage designed the engine for mathematics."
)
REFERENCE = "Ada Lovelace wrote a program. Babbage designed the engine."  # 9 words
SUMMARY = "Ada Lovelace wrote the first program but Ada Lovelace wrote a poem."  # 12 words
REQUEST = {
    "words": [9, 9],
    "mention": ["Ada Lovelace", "Babbage"],
    "novel_trigram_bin": 2,
    "novel_bigram_bin": 1,
    "density_bin": 2,
    "fusion_bin": 2,
}
ATTEMPT = Attempt(DOCUMENT, [REFERENCE], REQUEST, SUMMARY, drift=0.125)
R1, R2, RL, RLS = 12 / 21, 6 / 19, 8 / 21, 10 / 21
# 9 and 12 words lie three of the ten bins apart. One trigram in ten is a repeat.
LENGTH, REPEATS = 0.3, 0.1
# Fragments of 6 and 3 words make a density of 3.75, which is bin 0.
DENSITY = 2 / 3
# It answers "what wrote a program?", and cannot answer "what designed the engine?".
QA_F1 = 0.5


def table(title):
    page = (ROOT / "docs/paper.md").read_text(encoding="utf-8")
    section = page.split(f"## {title}\n")[1].split("\n## ")[0].replace("α", "0")
    rows = re.findall(r"^\| (\d+) \|(.*)", section, re.MULTILINE)
    cells = {int(number): re.findall("`(.+?)`", rest) for number, rest in rows}
    return {number: list(map(YAML(typ="safe").load, row)) for number, row in cells.items()}


@cache
def controls():
    modes = {
        name: value for [mode] in list(table("Modes").values())[2:6] for name, value in mode.items()
    }
    settings = ControlSettings(**modes, length_bin={"edges": [3, 6, 9, 10, 11, 20, 30, 40, 50]})
    records = [Record(id="", document=DOCUMENT, summaries=[REFERENCE])]
    return label_corpus({"train": records}, settings, Terms())[0]


@cache
def bert(rescaled):
    scorer = BERTScorer("distilbert-base-uncased", lang="en", rescale_with_baseline=rescaled)
    return scorer.score([SUMMARY], [REFERENCE])[2].item()


def classified(model, label):
    scores = transformers.pipeline("text-classification", model, top_k=None)([SUMMARY])[0]
    return next(row["score"] for row in scores if row["label"] == label)


def corruption():
    config = transformers.BertConfig(
        hidden_size=16, num_hidden_layers=1, num_attention_heads=1, intermediate_size=16
    )
    transformers.BertModel(config).save_pretrained("tiny")
    transformers.AutoTokenizer.from_pretrained(
        "distilbert/distilbert-base-uncased"
    ).save_pretrained("tiny")
    texts = [record.summaries[0] for record in toys.records(20)]
    train_classifier(texts, texts, CorruptionSettings(model="tiny", steps=2), CORRUPTION_MODEL)
    return classified(CORRUPTION_MODEL, "corrupted")


def rarity():
    content = ["ada", "lovelace", "wrote"] * 2 + ["first", "program", "poem"]
    return fmean(max(1, 7 - zipf_frequency(word, "en")) for word in content)


@torch.no_grad()
def confidence():
    tokens = transformers.AutoTokenizer.from_pretrained(QA_MODEL)(
        "what wrote a program?", SUMMARY, return_tensors="pt"
    )
    output = transformers.AutoModelForQuestionAnswering.from_pretrained(QA_MODEL)(**tokens)
    outside = torch.tensor([side != 1 for side in tokens.sequence_ids()])
    start, end = (
        logits[0].masked_fill(outside, -torch.inf).softmax(0) for logits in output.values()
    )
    places = (found.span() for found in re.finditer("Ada Lovelace", SUMMARY))
    at = lambda character: tokens.char_to_token(character, sequence_index=1)  # noqa: E731
    return sum(start[at(left)] * end[at(right - 1)] for left, right in places).item() / 2


REWARDS = [
    lambda: (R1 + R2 + RL) / 3,
    lambda: RLS,
    lambda: bert(False),
    lambda: R2,
    lambda: 0.2 * R1 + 0.5 * R2 + 0.3 * RLS - 1,
    lambda: (bert(False) + RL) / 2,
    lambda: 4 / 9 - 3,
    *[lambda: (bert(False) + R2) / 2] * 2,
    lambda: bert(True),
    lambda: (R2 + RL) / 2,
    lambda: bert(True) - LENGTH - REPEATS,
    lambda: bert(True) - 0.6 * LENGTH - 0.8 * REPEATS,
    lambda: bert(True) - 0.4 * LENGTH - 0.6 * REPEATS,
    lambda: bert(True) - 0.9 * LENGTH - 1.1 * REPEATS,
    lambda: 2 * 3.5 / (8 + 6),
    lambda: bert(True) - 0.2 * DENSITY - 0.5 * REPEATS - 0.3,
    lambda: bert(True) + 0.15 * QA_F1 - 0.5 * REPEATS - 0.4,
    lambda: 0.9 * bert(True),
]
COSTS = {
    0: 1,
    1: 0,
    2: lambda: classified("distilbert/distilbert-base-uncased-finetuned-sst-2-english", "POSITIVE"),
    3: 0,
    4: corruption,
    5: 1,  # With 18 syllables, its reading ease is 68.
    6: 0,
    7: 1,
    8: rarity,
    9: lambda: -rarity(),
    10: 5 / 9,
    11: -5 / 9,
    12: 3,
    13: LENGTH,
    14: 3 / 9,
    15: REPEATS,
    16: 1 / 3,  # 5 of 10 trigrams are new: bin 1.
    17: 0,  # 4 of 11 bigrams are new: bin 1.
    18: 4 / 9,
    19: -4 / 9,
    20: 3,
    21: 3,
    22: DENSITY,
    23: 2 / 3,  # It draws on one sentence: bin 0.
    24: 2 / 3,
    25: 0.125,
    26: -5 * 1 * 0.5 / (4 * 1 + 0.5),
    27: lambda: -confidence(),
    28: -QA_F1,
    29: 1,
    30: 1,
}


def test_no_row_is_missing():
    ids = [list(table(title)) for title in ("Modes", "Rewards", "Costs")]
    assert ids == [list(range(1, 8)), list(range(19)), list(range(31))]
    assert all(ControlSettings(**mode).asks_for for [mode] in table("Modes").values())


@pytest.mark.parametrize("number", range(19))
def test_reward(number):
    [reward] = table("Rewards")[number]
    judged = Judge(Terms(), controls(), RLSettings(steps=1, reward=reward).reward, {})([ATTEMPT])
    assert judged.rewards[0] == pytest.approx(REWARDS[number](), abs=1e-4)


@pytest.mark.parametrize("number", range(31))
def test_cost(number, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    expected = COSTS[number]() if callable(COSTS[number]) else COSTS[number]
    constraints, definitions, *_ = *table("Costs")[number], {}
    settings = RLSettings(steps=1, constraints=constraints, terms=definitions)
    [limit] = limits_of(settings.constraints)
    [[value]] = Terms(settings.terms).measure([limit.term], [ATTEMPT], controls()).values()
    assert limit.excess(value) == pytest.approx(expected, abs=1e-4)
