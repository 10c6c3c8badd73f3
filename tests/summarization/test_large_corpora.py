"""Working in chunks, on several cores and by the word, changes no result."""

import json
import tracemalloc
from itertools import count, islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import toys
from tether import processes
from tether.errors import TetherError
from tether.jsonl import open_rows, read_rows, write_rows
from tether.summarization import wordwise
from tether.summarization.codec import Codec
from tether.summarization.control_settings import ControlSettings
from tether.summarization.corpus import Record
from tether.summarization.data.reading import read_corpus
from tether.summarization.data.survey import Survey
from tether.summarization.labels import label_corpus
from tether.summarization.model.storage import load_tokenizer
from tether.summarization.settings import ColumnSettings, SplitSettings, WindowSettings
from tether.summarization.terms.lookup import Terms
from tether.summarization.tokens import write_tokens
from tether.summarization.windows import Windows

AWKWARD = st.lists(
    st.sampled_from([*" \n\t\r\x0b\x85\xa0\u3000\u200b\ufeff'’.,é猫ﬁ¨", "  ", "cats", "42", "'s"])
    | st.sampled_from(["e\u0301", "\u0301", "</s>", "<mask>", "<|endoftext|>", "<extra_id_0>"])
    | st.characters(codec="utf-8"),
    min_size=8,
).map("".join)


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(processes.joblib, "cpu_count", lambda: 2)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")


def prepare(path, folder):
    """Return all that ingest, tokenize and bins make."""
    corpus = read_corpus(str(path), ColumnSettings(), SplitSettings())
    windows = Windows(toys.tokenizer().backend_tokenizer, WindowSettings(max_document_tokens=24))
    lost = write_tokens(corpus.records, windows, folder)
    settings = ControlSettings(length_bin={}, density_bin={}, keywords={})
    labels = label_corpus({"train": corpus.records}, settings, Terms())
    files = {file.name: file.read_bytes() for file in folder.iterdir()}
    return Survey.of(corpus, corpus.splits), corpus.members, lost, files, labels


def write(path, records):
    rows = ({"text": r.document, "summary": r.summaries[0]} for r in records)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_many_chunks_on_two_cores_give_what_one_does(tmp_path, monkeypatch, two_cores):
    path = write(tmp_path / "all.jsonl", toys.records(300))
    alone = prepare(path, tmp_path / "alone")
    monkeypatch.setattr("tether.chunks.MOST_PER_CHUNK", 7)
    assert prepare(path, tmp_path / "together") == alone

    path.write_text(path.read_text() + "{broken\n")
    with pytest.raises(TetherError, match="line 301"):
        prepare(path, tmp_path / "broken")


def test_work_is_taken_only_as_fast_as_results_are(two_cores):
    numbers = count()
    assert list(islice(processes.on_all_cores(abs, numbers), 30)) == list(range(30))
    assert next(numbers) <= 35


def test_memory_does_not_grow_with_the_text(tmp_path):
    def peak(copies):
        records = (
            Record(id="", document=f"{number} {'catsdogs' * 12_000}", summaries=["a b"])
            for number in range(copies)
        )
        path = write(tmp_path / "all.jsonl", records)
        tracemalloc.start()
        corpus = read_corpus(str(path), ColumnSettings(), SplitSettings())
        label_corpus({"train": corpus.records}, ControlSettings(length_bin={}), Terms())
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak(1200) < 1.2 * peak(400)


def test_rows_can_be_read_in_any_order(tmp_path):
    write_rows(tmp_path / "rows", [*toys.records(5), Record(id="é\n", document="猫", summaries=[])])
    rows, lazy = list(read_rows(tmp_path / "rows", Record)), open_rows(tmp_path / "rows", Record)
    assert [lazy[-1], lazy[2], *lazy[::-2], *lazy] == [rows[-1], rows[2], *rows[::-2], *rows]


@pytest.mark.parametrize(
    "model", ["google-t5/t5-small", "distilbert/distilgpt2", "FacebookAI/roberta-base"]
)
def test_ids_by_the_word_are_those_of_the_whole_text(model, monkeypatch):
    monkeypatch.setattr(wordwise, "MAX_CHARACTERS_KEPT", 500)
    tokenizer = load_tokenizer(model).backend_tokenizer
    codec = Codec(tokenizer)
    assert wordwise.splits_at_spaces(tokenizer)

    @given(st.lists(AWKWARD, min_size=10))
    def check(texts):
        expected = [tokenizer.encode(text, add_special_tokens=False).ids for text in texts]
        assert codec.encode(texts) == expected

    check()
