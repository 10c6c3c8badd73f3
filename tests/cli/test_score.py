import json
import re
from pathlib import Path

import pytest
from rouge_score.rouge_scorer import RougeScorer

import tether as library

CANDIDATES = ["The cats are running.", "Dogs bark", "Nothing alike here."]
REFERENCES = [["A cat runs.", "The cats ran home."], ["The dogs bark loudly."], ["Birds sing."]]


def scores(tether, candidates, *references, options=()):
    names = []
    for number, content in enumerate([candidates, *references]):
        is_text = isinstance(content, str)
        names.append(f"{number}.txt" if is_text else f"{number}.json")
        Path(names[-1]).write_text(content if is_text else json.dumps(content))
    return json.loads(tether("score", *names, "--json", *options).stdout)


def test_python_gives_googles_values_and_the_signature():
    found = library.score(CANDIDATES, REFERENCES)
    assert list(found) == ["rouge1", "rouge2", "rougeL", "rougeLsum"]
    peer = RougeScorer(list(found), use_stemmer=True)
    best = [peer.score_multi(r, c) for c, r in zip(CANDIDATES, REFERENCES, strict=True)]
    for name, value in found.items():
        assert value == pytest.approx(100 * sum(row[name].fmeasure for row in best) / 3, abs=0.006)
    assert "stemmer:porter" in found.signature["rouge"]
    assert "stemmer:porter" in repr(found)


def test_the_command_gives_the_same_from_lines_tables_and_several_files(tether):
    found = library.score(CANDIDATES, REFERENCES)
    expected = {**found, "signature": found.signature}
    lines = "\n".join(CANDIDATES)
    firsts, lasts = ("\n".join(texts[end] for texts in REFERENCES) for end in (0, -1))
    gold = [{"id": n, "text": "x", "summaries": texts} for n, texts in enumerate(REFERENCES)]
    written = [{"id": n, "summary": text} for n, text in enumerate(CANDIDATES)]
    assert scores(tether, lines, firsts, lasts + "\n\n") == expected
    assert scores(tether, CANDIDATES, REFERENCES) == expected
    assert scores(tether, lines.replace("\n", "\r\n\r\n"), gold) == expected
    assert scores(tether, written[::-1], gold) == expected

    both = [row | {"references": texts} for row, texts in zip(written, REFERENCES, strict=True)]
    Path("both.json").write_text(json.dumps(both))
    shown = tether("score", "both.json", "both.json").stdout
    assert f"rouge1 {found['rouge1']:10.2f}" in shown
    assert found.signature["rouge"] in shown
    assert scores(tether, both, both) == expected, "a copy's summary is no reference either"
    piped = tether("score", "-", "both.json", "--json", stdin=lines)
    assert json.loads(piped.stdout) == expected
    assert "The references are from 'references'." in piped.stderr


@pytest.mark.parametrize(
    "candidates",
    [
        "\nb\n",
        "a\n\n",
        [{"summary": None}, {"summary": "b"}],
        [{"id": 1, "summary": "a"}, {"id": 2}],
    ],
)
def test_an_empty_summary_stays_in_the_mean(tether, candidates):
    assert scores(tether, candidates, "a\nb\n")["rouge1"] == 50


def test_bertscore_can_be_added(tether):
    found = scores(tether, "A cat.", "A cat.", options=["--metrics", "rouge,bertscore"])
    assert found["bertscore"] == pytest.approx(100, abs=0.02)
    assert "distilbert" in found["signature"]["bertscore"]


@pytest.mark.parametrize(
    ("candidates", "references", "message"),
    [
        ("a\nb\nc\n", "a\nb\n", "has 3 candidates, but r has references for 2"),
        ("a\n", "a\nb\n", "has 1 candidates, but r has references for 2"),
        ("a\nb\nc\n", "a\n\nc\n", "has 3 candidates, but r has references for 2"),
        ("a\n\nc\n", "a\nb\n\n", "c, line 2 is blank, but r, line 2 is not"),
        ("id,summary\n1,a\n2,b\n", "id,summary\n2,a\n3,b\n", "ids .* do not match"),
        ("", "a\n", "has no rows"),
    ],
)
def test_files_that_do_not_match_are_an_error(tether, candidates, references, message):
    Path("c").write_text(candidates)
    Path("r").write_text(references)
    assert re.search(message, tether("score", "c", "r", fails=True).stderr)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a", "b"], ["a"]), "2 candidates and references for 1"),
        (([], []), "0 candidates"),
        (("ab", "ab"), "as a list"),
        (({"x": "a"}, {"x": "b"}), "not as a dict"),
        ((["a"], [[]]), "has no reference"),
        ((["a"], [None]), "not a string"),
        ((["a"], ["a"], ["bleu"]), "rouge and bertscore"),
    ],
)
def test_a_wrong_call_is_explained(arguments, message):
    with pytest.raises(library.TetherError, match=message):
        library.score(*arguments)
