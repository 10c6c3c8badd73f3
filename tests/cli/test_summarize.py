import csv
import itertools
import json
from pathlib import Path

import pytest
import torch

from tests import toys
from tether import Summarizer
from tether.cli.bookmark import Bookmark
from tether.errors import TetherError
from tether.summarization.words import count_words

pytestmark = pytest.mark.filterwarnings("ignore:Some summaries reached")

DOCUMENTS = [record.document for record in toys.records(3)]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return toys.saved_policy(tmp_path_factory.mktemp("model"))


@pytest.fixture
def summarize(tether, model):
    return lambda *arguments, **how: tether(
        "summarize", model, "--max-tokens=24", *arguments, **how
    )


def test_text_tables_and_folders_give_what_python_gives(summarize, model):
    expected = Summarizer.load(model).summarize(DOCUMENTS, words=(4, 5), max_tokens=24)
    Path("lines.txt").write_text("\n\n".join(DOCUMENTS))
    Path("one-column.csv").write_text("\n".join(["Text", *DOCUMENTS]))
    Path("folder").mkdir()
    for number, document in enumerate(DOCUMENTS):
        Path(f"folder/{number}.txt").write_text(document.replace(" ", "\n"))
    piped = "".join(json.dumps({"article": document}) + "\n" for document in DOCUMENTS)
    for result in (
        summarize("lines.txt", "--lines", "--words", "4-5"),
        summarize("one-column.csv", "--words", "4-5"),
        summarize("folder", "--words", "4-5"),
        summarize("--words", "4-5", stdin=piped),
    ):
        assert result.stdout.splitlines() == expected
    whole = summarize("--words", "4-5", stdin=DOCUMENTS[0].replace(" ", "\n").encode("utf-16"))
    assert whole.stdout.splitlines() == expected[:1]


@pytest.mark.parametrize("title", ["Transcript, March 3", "Incident | Text", "Notes\nid,text"])
def test_prose_is_not_taken_for_a_table(summarize, title):
    Path("note.txt").write_text(f"{title}\ncats sleep, dogs bark\n{DOCUMENTS[0]}\n".lower())
    assert len(summarize("note.txt").stdout.splitlines()) == 1


def test_an_unfinished_summary_is_marked(summarize):
    row = json.loads(summarize("--max-tokens=2", "--jsonl", stdin=DOCUMENTS[0]).stdout)
    assert row["error"] == "unfinished at the token limit"


def test_each_row_has_its_own_request_and_an_impossible_one_fails_last(summarize):
    rows = [f"a,{DOCUMENTS[0]},6-7", "b,cats sleep,6-7", "c,,", f"d,{DOCUMENTS[1]},"]
    table = "\n".join(["id,text,length", *rows])
    options = ("--words-column", "Length", "--words", "4-5")
    result = summarize(*options, "--jsonl", stdin=table, fails=True)
    a, b, c, d = map(json.loads, result.stdout.splitlines())
    assert (count_words(a["summary"]) in (6, 7), count_words(d["summary"]) in (4, 5)) == (
        True,
        True,
    )
    assert (b["id"], b["summary"], c["error"]) == ("b", None, "the document has no words")
    assert "standard input, line 3: no summary for 'b': a document of 2 words" in result.stderr
    assert "2 of 4 documents have no summary" in result.stderr
    as_text = summarize(*options, stdin=table, fails=True).stdout
    assert as_text == f"{a['summary']}\n\n\n{d['summary']}\n"


def test_a_csv_file_holds_no_formula_and_is_never_overwritten(summarize):
    Path("in.csv").write_text(f"id,text\n=1+1,{DOCUMENTS[0]}\n")
    summarize("in.csv", "-o", "out.csv")
    with Path("out.csv").open(encoding="utf-8-sig") as file:
        [row] = csv.DictReader(file)
    assert (row["id"], row["error"]) == ("'=1+1", "")
    assert "not .xlsx" in summarize("in.csv", "-o", "out.xlsx", fails=True).stderr
    assert "in.csv exists" in summarize("in.csv", "-o", "in.csv", fails=True).stderr


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (["--words", "50-40"], "cats", "is empty"),
        (["--mention", "..."], "cats", "is not a phrase to mention"),
        (["--mention-column", "products"], "text\ncats", "there is no column 'products'"),
        (["--bin", "density"], "cats", "such as density=2"),
        (["--words-column", "n"], "text,n\ncats,4-5\ncats,long\n", "line 3: 'long' is not a range"),
        (
            ["--words-column", "n"],
            "id,text\n1,cats\n",
            "no column 'n'. The columns are 'id', 'text'",
        ),
        (["--document", "note"], "a,b\n1,2\n", "no column 'note'. The columns are 'a', 'b'"),
        ([], "", "standard input has no rows"),
        (["absent.csv"], "", "absent.csv does not exist"),
    ],
)
def test_bad_input_stops_before_anything_is_written(summarize, arguments, stdin, message):
    assert message in summarize(*arguments, "-o", "out.txt", stdin=stdin, fails=True).stderr
    assert not Path("out.txt").exists()


def test_int8_reaches_the_products_and_still_keeps_to_the_range(summarize, model, monkeypatch):
    calls, multiply = [], torch._int_mm
    monkeypatch.setattr(torch, "_int_mm", lambda *parts: calls.append(1) or multiply(*parts))
    summarize("--words", "4-5", stdin=DOCUMENTS[0])
    assert not calls
    result = summarize("--words", "4-5", "--precision", "int8", stdin=DOCUMENTS[0])
    assert calls
    assert count_words(result.stdout) in (4, 5)
    with pytest.raises(TetherError, match="precision must be"):
        Summarizer.load(model, precision="int4")


@pytest.fixture
def interrupted(summarize, monkeypatch):
    """Return a command that was stopped while it wrote the second chunk of its output."""
    monkeypatch.setattr("tether.cli.summarize.DOCUMENTS_PER_CHUNK", 2)
    Path("in.txt").write_text("\n".join(["cats", *(r.document for r in toys.records(6))]))
    calls, append = itertools.count(), Bookmark._append

    def stop_once(self, output, content):
        if next(calls) == 1:
            append(self, output, content[:9])
            raise KeyboardInterrupt
        append(self, output, content)

    def start(name):
        command = "in.txt", "--lines", "--words=4-5", f"-o{name}"
        monkeypatch.setattr(Bookmark, "_append", stop_once)
        summarize(*command, fails=True)
        return command

    return start


@pytest.mark.parametrize("ending", [".csv", ".jsonl", ".txt"])
def test_the_same_command_goes_on_with_an_unfinished_file(summarize, interrupted, ending):
    command = interrupted(f"out{ending}")
    log = summarize(*command, fails=True).stderr
    assert "after 4 of 7 documents" in log
    assert "1 of 7 documents have no summary" in log
    summarize(*command[:-1], f"-owhole{ending}", fails=True)
    assert Path(f"out{ending}").read_bytes() == Path(f"whole{ending}").read_bytes()
    assert not list(Path().glob("*.resume"))
    assert "exists" in summarize(*command, fails=True).stderr


@pytest.mark.parametrize("change", ["options", "in.txt", "out.csv", "added"])
def test_after_any_change_it_leaves_the_file_alone(summarize, interrupted, change):
    command = interrupted("out.csv")
    if change == "added":
        Path("out.csv").write_bytes(Path("out.csv").read_bytes() + b"mine\n")
    elif change != "options":
        Path(change).write_bytes(b"now " + Path(change).read_bytes())
    before, more = Path("out.csv").read_bytes(), ["--beam-size=2"] * (change == "options")
    assert "was edited, or begun with" in summarize(*command, *more, fails=True).stderr
    assert Path("out.csv").read_bytes() == before
