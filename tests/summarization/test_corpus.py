"""Splits, and the corpora that come with them."""

import json

import pytest

from tests import toys
from tether.errors import TetherError
from tether.summarization.aclsum import aclsum_records
from tether.summarization.corpus import SPLITS, at_most
from tether.summarization.data.reading import check_splits, read_corpus
from tether.summarization.data.survey import Survey
from tether.summarization.settings import ColumnSettings, SplitSettings


def corpus_of(folder, documents, **settings):
    """Read one file of these documents, or a file for each split of a mapping."""
    files = documents if isinstance(documents, dict) else {"test-run": documents}
    for name, texts in files.items():
        rows = [{"text": text, "summary": "a b c"} for text in texts]
        (folder / f"{name}.json").write_text(json.dumps(rows))
    path = folder if isinstance(documents, dict) else folder / "test-run.json"
    return read_corpus(str(path), ColumnSettings(), SplitSettings(**settings))


def homes(corpus):
    return {r.document: split for split, records in corpus.splits.items() for r in records}


def documents(start, stop):
    return [f"Document {number}, café." for number in range(start, stop)]


def test_one_file_is_split_in_the_shares_asked_for_and_added_rows_move_none(tmp_path):
    before = corpus_of(tmp_path, documents(0, 2000), test=0.2)
    sizes = [len(records) for records in before.splits.values()]
    assert sizes == pytest.approx([1400, 200, 400], abs=55)

    after = corpus_of(tmp_path, documents(0, 3000)[::-1], test=0.2)
    assert homes(before).items() <= homes(after).items()
    assert homes(corpus_of(tmp_path, documents(0, 2000), test=0.2, seed=1)) != homes(before)
    usual = corpus_of(tmp_path, documents(0, 2000))
    assert list(usual.splits["validation"]) == list(before.splits["validation"])


def test_copies_that_differ_in_case_spacing_or_punctuation_share_a_split(tmp_path):
    copies = [f"DOCUMENT  {number} “CAFE\u0301”" for number in range(200)]
    home = homes(corpus_of(tmp_path, documents(0, 200) + copies))
    assert [home[copy] for copy in copies] == [home[text] for text in documents(0, 200)]


def test_overlap_between_given_splits_leaves_training_and_is_named(tmp_path):
    given = {
        "train": ["One.", "Two.", "Three."],
        "dev": ["two", "Four."],
        "test": ["THREE", "four"],
    }
    corpus = corpus_of(tmp_path, given)
    assert homes(corpus) == {"One.": "train", "two": "validation", "THREE": "test", "four": "test"}
    assert corpus.skipped[1] == (
        f"{tmp_path}/train.json, item 2",
        f"overlap: this train document is also in validation ({tmp_path}/dev.json, item 1)",
    )
    survey = Survey.of(corpus, corpus.splits)
    assert survey.outline.startswith("4 records, 3 skipped (3 with overlap).")
    assert survey.rows[2] == ["test", "as given", "2", "2", "2", "1 (1-1)", "3 (3-3)"]


def test_a_split_that_is_not_given_is_drawn_from_training(tmp_path):
    corpus = corpus_of(tmp_path, {"train": documents(0, 300), "test": documents(300, 310)})
    assert [record.document for record in corpus.splits["test"]] == documents(300, 310)
    assert len(corpus.splits["validation"]) == pytest.approx(30, abs=15)


def test_a_column_can_give_the_splits(tmp_path):
    (tmp_path / "all.csv").write_text("text,summary,Split\na,x,Train\nb,x,dev\nc,x,test\n")
    corpus = read_corpus(str(tmp_path / "all.csv"), ColumnSettings(), SplitSettings())
    assert homes(corpus) == {"a": "train", "b": "validation", "c": "test"}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["One."], "1 records are too few"),
        ({"test": ["One."]}, "train split empty: it names only test"),
        ({"train": ["One."], "test": ["One."]}, "train split empty: all of its documents overlap"),
    ],
)
def test_an_empty_split_is_explained(tmp_path, given, message):
    with pytest.raises(TetherError, match=message):
        check_splits(corpus_of(tmp_path, given), "data")


def test_a_limit_picks_records_whatever_their_order():
    records = toys.records(30)
    kept = at_most(10, records)
    assert len(kept) == 10
    assert kept == at_most(10, records[::-1])[::-1] != records[:10]
    assert at_most(None, records) == at_most(99, records) == records


def test_aclsum_has_seven_references_per_abstract():
    splits = {split: list(aclsum_records(split)) for split in SPLITS}
    assert [len(records) for records in splits.values()] == [700, 350, 700]
    paper = splits["train"][:7]
    a, b, c, *joined = (record.summaries[0] for record in paper)
    assert joined == [f"{a} {b}", f"{a} {c}", f"{b} {c}", f"{a} {b} {c}"]
    assert len({record.document for record in paper}) == 1


@pytest.mark.parametrize(
    ("corpus", "sizes"),
    [
        ("cnndm", [1075, 500, 573]),
        ("dialogsum", [11278, 491, 498]),
        ("macsum-doc", [448, 106, 547]),
        ("scitldr", [1988, 617, 618]),
    ],
)
def test_public_corpora_read_whole(test_data, corpus, sizes):
    found = read_corpus(
        str(test_data / "summarization" / corpus), ColumnSettings(), SplitSettings()
    )
    assert [len(records) for records in found.splits.values()] == sizes
