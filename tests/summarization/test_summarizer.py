"""The Python interface, on the real t5-small and on toys."""

import itertools
import json
import pickle
import shutil

import pandas as pd
import pytest
import torch
from safetensors.torch import save

import tether
from tests import toys
from tether.summarization import summarizer as module
from tether.summarization.aclsum import aclsum_records
from tether.summarization.control_settings import Spec
from tether.summarization.words import count_words

pytestmark = pytest.mark.filterwarnings("ignore:Some summaries reached")


@pytest.fixture(scope="module")
def t5():
    return tether.Summarizer.load("google-t5/t5-small")


def test_a_hub_model_keeps_a_range_and_one_failure_loses_nothing(t5):
    first, second = (record.document for record in list(aclsum_records("validation"))[:14:7])
    documents = [first, "Five words are too few.", second, " ", "政府宣布了新的措施。" * 5]
    with (
        pytest.warns(UserWarning, match="not trained to follow a length"),
        pytest.raises(
            tether.UnmetRequestError, match=r"3 of 5 .* index 1, a document of 5"
        ) as raised,
    ):
        t5.summarize(documents, words=(20, 30))
    error = pickle.loads(pickle.dumps(raised.value))
    assert [summary is None for summary in error.summaries] == [False, True, False, True, True]
    assert "no words" in error.problems[3]
    assert "google/mt5-small" in error.problems[4]
    for summary in filter(None, error.summaries):
        assert 20 <= count_words(summary) <= 30
        assert summary.endswith(".")


def test_a_moved_folder_writes_its_spec_unasked(tmp_path):
    shutil.move(toys.saved_policy(tmp_path / "made", Spec(words=(4, 5))), tmp_path / "moved")
    summarizer = tether.Summarizer.load(tmp_path / "moved")
    documents = [record.document for record in toys.records(3)]
    summaries = summarizer.summarize(documents, max_tokens=24)
    assert {count_words(summary) for summary in summaries} <= {4, 5}
    with pytest.warns(UserWarning, match="trained for 4-5 words, not 6-7"):
        next(summarizer.stream([(documents[0], {"words": "6-7"})], max_tokens=24))


def test_a_stream_reads_one_chunk_ahead_and_keeps_the_order(tmp_path, monkeypatch):
    summarizer = tether.Summarizer.load(toys.saved_policy(tmp_path))
    documents = [record.document for record in toys.records(7)]
    alone = [summarizer.summarize([document], max_tokens=8)[0] for document in documents]
    monkeypatch.setattr(module, "DOCUMENTS_PER_CHUNK", 3)
    endless = ((document, {}) for document in itertools.cycle(documents))
    outputs = itertools.islice(summarizer.stream(endless, max_tokens=8), 7)
    assert [output.text for output in outputs] == alone
    assert len(set(alone)) > 2
    assert summarizer.summarize([]) == []


@pytest.mark.parametrize(
    ("documents", "options", "message"),
    [
        ("A text.", {}, "as a list, not as a str"),
        (pd.DataFrame({"text": ["A text."]}), {}, "not as a DataFrame"),
        (["A text.", float("nan")], {}, "Document 2 is nan"),
        (["a " * 500_001], {}, "limit of 1,000,000"),
        (["A text."], {"mention": ["Acme", ""]}, "'' is not a phrase"),
        (["A text."], {"mention": [["Acme"], ["Globex"]]}, "2 lists for 1 documents"),
        (["A text."], {"mention": list(map(str, range(33)))}, "over the limit of 32"),
        (["A text."], {"bins": {"density": 1}}, "not trained with the control 'density'"),
        (["A text."], {"block_ngram": 3}, "block_ngram: unknown key"),
        (["A text."], {"words": (50, 40)}, "is empty"),
        (["A text."], {"beam_size": 0}, "beam_size must be"),
        (["A text."], {"max_tokens": 10**6}, "max_tokens must be"),
    ],
    ids=range(12),
)
def test_a_wrong_call_is_explained(t5, documents, options, message):
    with pytest.raises(tether.TetherError, match=message):
        t5.summarize(documents, **options)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("tether.json", "{", "is damaged"),
        ("tether.json", '{"format_version": 1, "controls": 3}', "is damaged: controls"),
        ("signals.safetensors", None, "signals.safetensors"),
        ("model.safetensors", "half", "Cannot load the model"),
        ("tokenizer.json", "{}", "Cannot load the model"),
        ("model.safetensors", save({"shared.weight": torch.zeros(42, 32)}), "lacks .* weights"),
        ("tokenizer.json", None, "tokenizer"),
        ("tether.json", None, "has lost its tether.json"),
    ],
    ids=range(8),
)
def test_a_damaged_folder_is_explained(tmp_path, file, content, message):
    (toys.saved_policy(tmp_path) / file).unlink()
    if content:
        (tmp_path / file).write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(tether.TetherError, match=message):
        tether.Summarizer.load(tmp_path)


class Payload:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return open, (str(self.file), "w")


def test_loading_runs_no_code_from_a_model(tmp_path):
    folder, witness = toys.saved_policy(tmp_path / "model"), tmp_path / "ran"
    config = json.loads((folder / "config.json").read_text())
    config["auto_map"] = {"AutoModelForSeq2SeqLM": "own.Model", "AutoConfig": "own.Config"}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "own.py").write_text(f"open({str(witness)!r}, 'w')")
    tether.Summarizer.load(folder)

    (folder / "model.safetensors").unlink()
    torch.save({"shared.weight": Payload(witness)}, folder / "pytorch_model.bin")
    with pytest.raises(tether.TetherError, match="Cannot load the model"):
        tether.Summarizer.load(folder)
    assert not witness.exists()


NEWS = (
    "The city council met on Tuesday and voted 7 to 2 to build a new library on Harbour Street. "
    "The building will cost 12 million dollars and is due to open in 2031. Mayor Elena Brooks "
    "called it a gift to the next generation. Critics, led by the Taxpayers League, said that the "
    "money should go to roads. Work begins in the spring, and the architect is Tom Okafor."
)


@pytest.mark.filterwarnings("ignore:.*was not trained")
def test_any_model_is_made_to_mention_each_documents_own_phrases(t5):
    phrases = [["Tom Okafor"], ["Taxpayers League", "roads"]]
    summaries = t5.summarize([NEWS] * 2, words=(20, 40), mention=phrases, no_new_numbers=True)
    for summary, own in zip(summaries, phrases, strict=True):
        assert all(phrase.lower() in summary.lower() for phrase in own)
        assert 20 <= count_words(summary) <= 40
    with pytest.raises(tether.UnmetRequestError, match="'Tom Okafor' does not fit"):
        t5.summarize([NEWS], words=1, mention="Tom Okafor")
