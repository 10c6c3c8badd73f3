import gzip
import json

import pytest

from tests import toys
from tether.errors import TetherError
from tether.summarization.aclsum import aclsum_rows
from tether.summarization.corpus import SPLITS, Record, at_most, check_no_leak, read_source

ROW = {"id": "1", "document": "Café cats\u2028sleep.", "summary": "Cats sleep."}
LINE = json.dumps(ROW, ensure_ascii=False)
RECORD = Record(id="1", document=ROW["document"], summaries=["Cats sleep."])


def changed(**changes):
    return json.dumps(ROW | changes).encode()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("train.jsonl", LINE.encode()),
        ("train.jsonl.gz", gzip.compress(LINE.encode())),
        ("Train.JSONL", f"\r\n{LINE}\r\n  \r\n".encode("utf-8-sig")),
        ("train.jsonl", json.dumps({key.upper(): value for key, value in ROW.items()}).encode()),
        ("train.jsonl", changed(id=1, topic="pets", references=None)),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_source(tmp_path, "train") == [RECORD]


def test_alternative_references_follow_the_summary(tmp_path):
    (tmp_path / "test.jsonl").write_bytes(changed(references=["Naps.", "Cats sleep."]))
    assert read_source(tmp_path, "test")[0].summaries == ["Cats sleep.", "Naps."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "has no records"),
        (changed() + b"\n\n{broken", "line 3: Invalid JSON"),
        (b'{"id": "1", "text": "x", "summary": "y"}', "line 1: document: missing"),
        (b"[1]", "line 1: should hold keys"),
        (changed(summary=" . "), "line 1: summary: has no words"),
        (changed(summary=["a", "b"]), "line 1: summary: Input should be a valid string"),
        (changed(Summary="other"), "two keys differ only in letter case"),
        pytest.param(changed(document="a " * 500_001), "limit of 1,000,000", id="huge"),
        (changed() + b"\n" + changed(), "the id '1' is used 2 times"),
        (LINE.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, message):
    (tmp_path / "train.jsonl").write_bytes(content)
    with pytest.raises(TetherError, match=rf"train\.jsonl.*{message}"):
        read_source(tmp_path, "train")


def test_missing_doubled_and_truncated_files(tmp_path):
    with pytest.raises(TetherError, match=r"has no test\.jsonl or test\.jsonl\.gz"):
        read_source(tmp_path, "test")
    (tmp_path / "test.jsonl.gz").write_bytes(gzip.compress(changed())[:-12])
    with pytest.raises(TetherError, match="Cannot read"):
        read_source(tmp_path, "test")
    (tmp_path / "test.jsonl").write_bytes(changed())
    with pytest.raises(TetherError, match="has both"):
        read_source(tmp_path, "test")


def test_a_document_in_two_splits_is_refused():
    twin = Record(id="2", document="café CATS  sleep.", summaries=["x"])
    check_no_leak({"train": [RECORD, twin]})
    with pytest.raises(TetherError, match="test record '2' has the same document as train"):
        check_no_leak({"train": [RECORD], "test": [twin]})


def test_a_limit_picks_records_whatever_their_order():
    records = toys.records(30)
    kept = at_most(10, records)
    assert len(kept) == 10
    assert kept == at_most(10, records[::-1])[::-1] != records[:10]
    assert at_most(None, records) == at_most(99, records) == records


def test_aclsum_has_seven_references_per_abstract():
    splits = {split: list(aclsum_rows(split)) for split in SPLITS}
    assert [len(rows) for rows in splits.values()] == [700, 350, 700]
    paper = splits["train"][:7]
    a, b, c = (row.summary for row in paper[:3])
    assert [row.summary for row in paper[3:]] == [
        f"{a} {b}",
        f"{a} {c}",
        f"{b} {c}",
        f"{a} {b} {c}",
    ]
    assert len({row.document for row in paper}) == 1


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
    splits = {split: read_source(test_data / "summarization" / corpus, split) for split in SPLITS}
    check_no_leak(splits)
    assert [len(records) for records in splits.values()] == sizes
