"""Every format gives the same records, and every broken file a message."""

import csv
import gzip
import io
import json

import datasets
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tether.errors import TetherError
from tether.summarization.data.reading import read_corpus
from tether.summarization.settings import ColumnSettings, SplitSettings

ROWS = [
    {"id": "a", "document": 'Zoë said "no"; then,\nshe left.', "summary": "Zoë left – naïve."},
    {"id": "7", "document": "NA", "summary": "It’s 5 °C, or £5."},
    {"id": "007", "document": "=1+1\tis two", "summary": "null"},
]
EXPECTED = [(row["id"], row["document"], [row["summary"]]) for row in ROWS]
FRAME = pd.DataFrame(ROWS)
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def corpus_of(path, **columns):
    return read_corpus(str(path), ColumnSettings(**columns), SplitSettings())


def read(path, **columns):
    return [(r.id, r.document, r.summaries) for r in corpus_of(path, **columns).records]


def saved(folder, name, content):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def table(separator=",", header=("id", "document", "summary"), rows=ROWS, **dialect):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, **{"lineterminator": "\n"} | dialect)
    writer.writerows([header, *(row.values() for row in rows)])
    return text.getvalue()


FILES = {
    "plain.csv": table(),
    "semicolons.csv": "sep=;\n" + table(";"),
    "tabs.tsv": table("\t"),
    "pipes.csv": table("|"),
    "quoted.csv": table(quoting=csv.QUOTE_ALL),
    "CRLF.CSV": table().replace("\n", "\r\n"),
    "bom.csv": table().encode("utf-8-sig"),
    "utf16.csv": table().encode("utf-16"),
    "unicode-text.txt": table("\t").encode("utf-16"),
    "windows.csv": table(";").encode("cp1252"),
    "title.csv": 'Summary\n"Tickets", 2026;\n,,\n\n' + table() + "\n,,\n \n",
    "names.csv": table(header=(" ID", "Article ", "HIGHLIGHTS")),
    "padded.csv": table(lineterminator="\r").replace("\r", ",,\n"),
    "joined.csv": table(rows=ROWS[:1]) + "\ufeff" + table(rows=ROWS[1:]),
    "zipped.csv.gz": gzip.compress(table().encode("cp1252")),
    "lines.jsonl": "\r\n" + LINES + "  \n",
    "lines.jsonl.gz": gzip.compress(LINES.encode()),
    "lines.json": LINES,
    "no-ending": LINES,
    "capitals.jsonl": LINES.replace('"summary"', '"Summary"', 1),
    "array.json": json.dumps(ROWS, indent=1).encode("utf-16"),
    "array.jsonl": json.dumps(ROWS),
    "wrapped.json": json.dumps({"source": "Export", "summary": "Q3", "data": ROWS}),
    "by-id.json": json.dumps(
        {r["id"]: {"text": r["document"], "summary": r["summary"]} for r in ROWS}
    ),
    "lists.json": json.dumps(FRAME.to_dict("list")),
    **{f"{o}.json": FRAME.to_json(orient=o) for o in ("columns", "split", "table", "index")},
    "table.parquet": FRAME.to_parquet(),
    "table.parquet.gz": gzip.compress(FRAME.to_parquet()),
}


@pytest.mark.parametrize("name", FILES)
def test_files_as_people_save_them(tmp_path, name):
    assert read(saved(tmp_path, name, FILES[name])) == EXPECTED


@given(
    texts=st.lists(st.text('ab ,;"\n\t|é\u2028', max_size=12).map("x{}x".format), min_size=2),
    separator=st.sampled_from(",;\t"),
)
def test_any_text_survives_a_csv_file(tmp_path_factory, texts, separator):
    rows = [
        {"text": first, "summary": second} for first, second in zip(texts, texts[::-1], strict=True)
    ]
    file = saved(tmp_path_factory.getbasetemp(), "any.csv", table(separator, rows[0], rows))
    assert [found[1:] for found in read(file)] == [(r["text"], [r["summary"]]) for r in rows]


def test_a_cell_of_200_kb_and_an_accent_long_after_it(tmp_path):
    long = "word " * 40_000 + "end"
    content = f"text,summary\n{long},one\nCafé,two\n"
    for encoding in ("utf-8", "cp1252"):
        found = read(saved(tmp_path, "long.csv", content.encode(encoding)))
        assert found == [("1", long, ["one"]), ("2", "Café", ["two"])]


def test_a_plain_tsv_file_keeps_its_quotation_marks(tmp_path):
    file = saved(tmp_path, "plain.tsv", 'text\tsummary\n"No," she said.\tNo.\n"Open\tend\n')
    assert [document for _, document, _ in read(file)] == ['"No," she said.', '"Open']


def test_two_stray_quotation_marks_join_no_rows_of_a_tsv_file(tmp_path):
    file = saved(tmp_path, "x.tsv", 'text\tsummary\n"Hello\ta\nTwo\tb\nA pipe of 12"\tc\n')
    assert [document for _, document, _ in read(file)] == ['"Hello', "Two", 'A pipe of 12"']


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Привет мир, как дела у тебя", "cp1251"), ("政府宣布了新的措施", "gbk"), ("Æ ø å", "cp1252")],
)
def test_the_code_pages_of_other_scripts(tmp_path, text, encoding):
    file = saved(tmp_path, "x.tsv", f"text\tsummary\n{text}\tx\n".encode(encoding))
    assert read(file)[0][1] == text


def test_a_workbook_with_a_title_numbers_and_a_sheet_of_notes(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Notes": ["Summary"]}).to_excel(book, sheet_name="Read me", index=False)
        rows = pd.DataFrame({"Id": [7, 8], "Text": ["One\r\ntwo", 1984], "Summary": ["a", None]})
        rows.to_excel(book, sheet_name="Test", index=False, startrow=2, startcol=1)
        book.sheets["Test"]["A1"] = "Tickets"
        book.sheets["Test"]["G4"] = "Check this one"
    corpus = corpus_of(tmp_path / "book.xlsx")
    assert [(r.id, r.document) for r in corpus.splits["test"]] == [("7", "One\ntwo")]
    assert corpus.skipped == [(f"{tmp_path}/book.xlsx, sheet 'Test', row 5", "no summary")]
    assert corpus.unread == [(f"{tmp_path}/book.xlsx, sheet 'Read me'", "it has other columns")]


@pytest.mark.parametrize(
    ("cells", "options", "summaries"),
    [
        ({"summary": "A.", "references": ["B.", "A."]}, {}, ["A.", "B."]),
        ({"summary1": "A.", "topic1": "x", "Summary_2": "B.", "summary3": ""}, {}, ["A.", "B."]),
        ({"summary": ["A.", "B."]}, {}, ["A. B."]),
        ({"abstract": "['A.', \"B.\"]"}, {}, ["A. B."]),
        ({"target": "['A.' \"B's.\"\n 'C.']"}, {}, ["A.", "B's.", "C."]),
        ({"target": r'["A\/B \ud83d\ude00", "C."]'}, {}, ["A/B 😀", "C."]),
        ({"summary": "A.", "summary2": "#N/A"}, {}, ["A."]),
        ({"summary": "['A.' is a list]"}, {}, ["['A.' is a list]"]),
        ({"target": ["A.", "B."], "title": "x"}, {}, ["A.", "B."]),
        ({"target": ["A.", "B."]}, {"summary_lists": "sentences"}, ["A. B."]),
        ({"summaries": [["A.", "B."], ["C."]]}, {}, ["A. B.", "C."]),
        ({"references": [{"summary": "A.", "title": "x"}, {"text": "B."}]}, {}, ["A.", "B."]),
        ({"summary": "x", "Y": "A.", "z": "B."}, {"summary": ["z", "y"]}, ["B.", "A."]),
        ({"summary": "A.", "target": 1, "source": "CNN"}, {}, ["A."]),
    ],
)
def test_sentence_lists_and_several_references(tmp_path, cells, options, summaries):
    file = saved(tmp_path, "one.jsonl", json.dumps({"text": ["One.", "Two."]} | cells))
    assert read(file, **options) == [("1", "One. Two.", summaries)]


def test_a_column_that_first_comes_late_is_read(tmp_path):
    rows = [{"text": "x", "summary": "y"}] * 150 + [{"text": "x", "summary": "y", "summary2": "z"}]
    assert read(saved(tmp_path, "late.json", json.dumps(rows)))[-1][2] == ["y", "z"]


def test_parallel_files_and_stories(tmp_path):
    saved(tmp_path, "pairs/val.source", "One\u2028two.\n\nThree.\n")
    saved(tmp_path, "pairs/val.target.gz", gzip.compress(b" A. \r\n\r\nB.\r\n\r\n"))
    expected = [("1", "One\u2028two.", ["A."]), ("2", "Three.", ["B."])]
    assert read(tmp_path / "pairs") == read(tmp_path / "pairs/val.target.gz") == expected
    assert corpus_of(tmp_path / "pairs").given_splits == {"validation"}

    saved(
        tmp_path, "news/Train-late.story", "One.\n\nTwo.\n\n@highlight\n\nA b\n\n@highlight\n\nC?\n"
    )
    assert read(tmp_path / "news") == [("Train-late", "One.\n\nTwo.", ["A b.\nC?"])]
    assert corpus_of(tmp_path / "news").given_splits == set()

    saved(tmp_path, "pairs/val.source", "One.\n")
    with pytest.raises(TetherError, match=r"val\.source has no line 3"):
        read(tmp_path / "pairs")


def test_a_folder_takes_shards_and_names_the_files_that_it_leaves(tmp_path):
    for number, name in enumerate(["train-00000.csv", "train-00001.csv", "dev/x.csv", "all.csv"]):
        saved(tmp_path, name, f"text,summary\ndocument {number},summary\n")
    saved(tmp_path, "._train-00000.csv", b"\0")
    corpus = corpus_of(tmp_path)
    assert [record.document[-1] for record in corpus.records] == ["2", "0", "1"]
    assert corpus.unread == [(f"{tmp_path}/all.csv", "its name gives no split")]
    saved(tmp_path, "train-00000.tsv", "")
    with pytest.raises(TetherError, match="has train-00000 in 2 formats"):
        read(tmp_path)


def test_a_data_set_by_name_with_a_config_or_saved_to_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    card = "---\nconfigs:\n- config_name: 3.0.0\n  data_files:\n"
    for split, row in zip(("train", "validation", "test"), ROWS, strict=True):
        renamed = {"article": row["document"], "highlights": row["summary"], "id": row["id"]}
        saved(tmp_path, f"news/{row['id']}.parquet", pd.DataFrame([renamed]).to_parquet())
        card += f"  - {{split: {split}, path: {row['id']}.parquet}}\n"
    saved(tmp_path, "news/README.md", card + "---\n")
    datasets.load_dataset(str(tmp_path / "news"), "3.0.0").save_to_disk(tmp_path / "saved")

    for source in (f"hf://{tmp_path}/news:3.0.0", tmp_path / "saved"):
        assert read(source) == EXPECTED
        assert [records[0].id for records in corpus_of(source).splits.values()] == ["a", "7", "007"]
    with pytest.raises(TetherError, match=r"Cannot load the data set .*3\.0\.0"):
        read(f"hf://{tmp_path}/news:9")


def test_rows_without_text_are_counted_with_their_line_and_ids_are_made_distinct(tmp_path):
    file = saved(tmp_path, "x.csv", 'id,text,summary\n1,"a\nb",c\n1,,c\n\n1,d, . \n1,e,f\n,g,h\n')
    corpus = corpus_of(file)
    assert [record.id for record in corpus.records] == ["1", "1#2", "5"]
    assert corpus.skipped == [(f"{file}, line 4", "no document"), (f"{file}, line 6", "no summary")]


ONE = '{"text": "a", "summary": "b"}\n'
BROKEN = [
    ("x.csv", "", "has no rows"),
    ("x.csv", "text,summary\n", "has no rows"),
    ("x.csv", "text,summary\na,\n", "line 2 has no summary"),
    (
        "x.csv",
        "Tickets\nkey;note;gist\n1;a b;c\n",
        "The columns are 'key', 'note', 'gist'.*--document",
    ),
    ("x.csv", "text,article,summary\na,b,c\n", "could be in any of 'text', 'article'"),
    ("x.csv", "text,Text,summary\na,b,c\n", "line 2: the document is in both"),
    ("x.csv", "text,summary,\na,b,\nOne, two,c\n", "line 3: there are more cells"),
    ("x.csv", "text,summary\na,b\nand on\n", "line 3: the row ends before the column 'summary'"),
    ("x.csv", 'text,summary\n"a\nb",c\n"open,d\ne,f\n', "line 4: a quoted cell is not closed"),
    ("x.csv", b"PK\x03\x04\x14\0\0\0\x08\0\n", "not a text file"),
    ("x.csv", b"\xef\xbb\xbftext,summary\na,b\ncaf\xe9,c\n", "line 3: a character after 'caf'"),
    ("x.csv", "text,summary\n" + "a " * 500_001 + ",b", "line 2: .* limit of 1,000,000"),
    ("x.csv", "text,summary,split\na,b,left\n", "line 2: the split 'left' is none of"),
    ("x.csv.gz", gzip.compress(table().encode())[:-12], "Cannot read"),
    ("x.jsonl", ONE + "\n{broken", "line 3: this is not JSON"),
    ("x.jsonl", ONE + "[1]", "line 2: this should be an object"),
    ("x.jsonl", '"only text"', "line 1: this should be an object"),
    (
        "x.jsonl",
        ONE.replace('"b"', '{"a": 1}').replace("summary", "tldr"),
        "reference has no summary",
    ),
    ("x.jsonl", ONE.replace('"a"', '{"a": 1}'), "line 1: a cell holds .* not text"),
    ("x.jsonl", ONE.replace('"a"', r'"a\ud83d"'), "line 1: a character after 'a'"),
    ("x.jsonl", "[" * 200_000, "line 1: cannot read this JSON"),
    ("x.json", f"[\n{ONE}{ONE}]", "line 3: this is not JSON"),
    ("x.xlsx", "text,summary", "as a workbook"),
    ("x.parquet", "text,summary", "as Parquet"),
    ("x.source", "a", r"has no \.target file"),
    ("x.txt", "Some prose.\nMore of the same.", "no column for the document"),
    ("x.csv", "kind,note,gist\nstory,a,b\n", "The columns are 'kind', 'note', 'gist'"),
    ("x.csv", "text,target,headline\na,1,b\n", "'target' holds only numbers"),
    ("x.csv", "source,note,summary\nCNN,a,Cats sleep all day.\n", "'source' is shorter than"),
    ("x.json", '{"columns": 5, "data": [[1]]}', "The columns are 'columns', 'data'"),
]


@pytest.mark.parametrize(("name", "content", "message"), BROKEN, ids=[row[2] for row in BROKEN])
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(TetherError, match=message) as raised:
        read(saved(tmp_path, name, content))
    assert name in str(raised.value)


def test_a_list_under_an_unknown_name_is_not_guessed_at(tmp_path):
    file = saved(tmp_path, "x.jsonl", json.dumps({"text": "a", "gist": ["b", "c"]}))
    with pytest.raises(TetherError, match="--summary-lists"):
        read(file, summary="gist")


@pytest.mark.parametrize(
    ("name", "records", "references", "start"),
    [
        ("cnndm-article-highlights.csv", 15, 15, "(CNN)Share, and"),
        ("cnndm-text-y.csv", 15, 15, "By. Associated"),
        ("dialogsum-validation.csv", 40, 40, "#Person1#: Hello"),
        ("cnndm-array.json", 15, 15, "(CNN)The Palestinian"),
        ("macsum-doc-nested.json", 5, 31, "(CNN)"),
        ("dialogsum-test.jsonl", 30, 89, "#Person1#: Ms."),
        ("scitldr-dev.jsonl", 30, 77, "Mixed precision"),
        ("parallel", 2, 2, "Club Tijuana"),
        ("stories", 10, 10, ""),
    ],
)
def test_published_samples_read_unconverted(test_data, name, records, references, start):
    found = read(test_data / "raw-formats" / name, summary="y" if "text-y" in name else None)
    assert (len(found), sum(len(row[2]) for row in found)) == (records, references)
    assert found[0][1].startswith(start)
