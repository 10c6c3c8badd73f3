"""The user's own terms, controls and estimators, and the options of built-in terms."""

import itertools
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import tether
from tests import toys
from tether.errors import TetherError
from tether.plugins import source_files
from tether.summarization.control_settings import ControlSettings
from tether.summarization.model.families import policy_for
from tether.summarization.model.storage import save_policy
from tether.summarization.terms.lookup import Terms
from tether.summarization.terms.term import Attempt
from tether.summarization.training.estimators import estimate

ATTEMPTS = [Attempt("cats", ["cats"], {}, text) for text in ("a cat", "very very big dogs")]
NAMES = (f"mine{number}" for number in itertools.count())


@pytest.fixture
def module(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])

    def write(body, signature="attempts"):
        name = next(NAMES)
        Path(f"{name}.py").write_text(f"import torch\ndef f({signature}):\n    return {body}\n")
        return f"{name}:f"

    return write


def test_a_function_is_a_term_and_may_take_options(module):
    name = module("torch.tensor([a.summary.count(of) for a in attempts])", "attempts, of='a'")
    terms = Terms({"verys": {"term": name, "of": "very"}})
    values = terms.measure([name, "verys"], ATTEMPTS)
    assert {key: list(found) for key, found in values.items()} == {name: [2, 0], "verys": [0, 2]}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("0.5", "one number for each of its 2 attempts, not 0.5"),
        ("None", "not None"),
        ("[[1], [2]]", r"not the shape \(2, 1\)"),
        ("[1, 2, 3]", r"not the shape \(3,\)"),
        ("['good', 'bad']", "not .'good'"),
        ("[1, float('nan')]", "returned NaN for the summary 'very very big dogs'"),
        ("[float('inf'), 1]", "returned inf for the summary 'a cat'"),
        ("1 / 0", "failed in line 3: ZeroDivisionError"),
        ("(", "Cannot load mine.*SyntaxError"),
    ],
)
def test_a_wrong_function_is_explained(module, body, message):
    with pytest.raises(TetherError, match=message):
        Terms().measure([module(body)], ATTEMPTS)


def test_the_files_that_a_function_imports_are_found(module):
    helper = module("1").partition(":")[0]
    Path("outer.py").write_text(f"import json\ndef f(attempts):\n    import {helper}\n")
    module("2")
    assert source_files("outer:f") == [Path(f"{helper}.py"), Path("outer.py")]


def test_relative_imports_and_folders_without_an_init_file_are_followed(module):
    files = {
        "own_package/terms.py": "from . import near\nfrom .deep.far import X\nf = len",
        "own_package/near.py": "",
        "own_package/deep/far.py": "from ..near import *\nX = 1",
    }
    for name, text in (files | {"own_package/unused.py": ""}).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    assert source_files("own_package.terms:f") == sorted(map(Path, files))


def test_an_estimator_gets_each_requests_scores(module):
    scores = torch.tensor([[[1.0], [2.0], [6.0]]])
    best = module("scores - scores.amax(1, keepdim=True)", "scores")
    assert estimate(best, scores, None).flatten().tolist() == [-5, -4, 0]
    normalised = estimate("group_normalised", scores, None).flatten()
    assert normalised.tolist() == pytest.approx(np.array([-2, -1, 3]) / 7**0.5, abs=1e-5)
    for body, message in [("scores.sum()", r"shape \(1, 3, 1\)"), ("scores / 0", "infinite")]:
        with pytest.raises(TetherError, match=message):
            estimate(module(body, "scores"), scores, None)


def test_a_model_with_a_custom_control_is_used_without_running_its_function(module, tmp_path):
    name = module("[len(a.summary) for a in attempts]")
    policy = policy_for(toys.stock_model(), toys.tokenizer())
    policy.add_controls(toys.labelled(toys.records(30), custom={"size": {"term": name}})[0])
    save_policy(policy, tmp_path / "model")
    del sys.modules[name.partition(":")[0]]
    summarizer = tether.Summarizer.load(tmp_path / "model")
    list(summarizer.stream([("cats sleep", {"size": 2})], max_tokens=4))
    assert name.partition(":")[0] not in sys.modules
    with pytest.raises(TetherError, match=r"size has the bins 0 \(up to .* and no bin 3"):
        summarizer.summarize(["cats sleep"], bins={"size": 3})


@pytest.mark.parametrize(
    ("name", "definitions", "message"),
    [
        ("banned_words", {}, "under rl.terms.banned_words, words: missing"),
        ("too_short", {"too_short": {"word": 3}}, "word: unknown key"),
        ("x", {"x": {"term": "novel_bigrams", "n": 0}}, "n: Input should be greater than 0"),
        ("word_complexity", {"word_complexity": {"lexicon": "lost.csv"}}, "not point to a file"),
        ("banned_words", {"banned_words": {"words": [""]}}, "words.0: .*match pattern"),
        ("word_complexity", {"word_complexity": {"language": "english"}}, "language: .*such as"),
        ("appear", {}, "needs the control entities or keywords"),
        ("density_bin_hit", {}, "needs the control density_bin"),
        ("absent:f", {}, "Cannot load absent:f"),
    ],
)
def test_a_wrong_definition_is_refused_before_any_work(name, definitions, message):
    with pytest.raises(TetherError, match=f"rl.reward.{name}: .*{message}"):
        Terms(definitions).check([name], {}, ControlSettings())


def test_a_lexicon_is_a_table_that_training_depends_on(tmp_path):
    (tmp_path / "words.csv").write_text("Word;Score\nCat;1,5\nbig;2\ndogs;5\nvery;6\n")
    terms = Terms({"word_complexity": {"lexicon": str(tmp_path / "words.csv")}})
    assert list(terms.measure(["word_complexity"], ATTEMPTS)["word_complexity"]) == [1.5, 3.5]
    assert terms.files(["word_complexity"]) == [tmp_path / "words.csv"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("word,score\ncat,NaN", "line 2: the score is not a number"),
        ("word,score\n,2", "line 2: the word is missing"),
        ("word,level\ncat,2", "has the columns word and score"),
    ],
)
def test_a_broken_lexicon_is_refused_before_any_work(tmp_path, table, message):
    (tmp_path / "words.csv").write_text(table)
    terms = Terms({"word_complexity": {"lexicon": str(tmp_path / "words.csv")}})
    with pytest.raises(TetherError, match=message):
        terms.check(["word_complexity"], {}, ControlSettings())
