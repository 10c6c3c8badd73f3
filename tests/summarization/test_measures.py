"""Measures of text: copying, mentions, numbers and syllables."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tether.summarization.copying import density, fragments, fusion, novel_share
from tether.summarization.data.cells import phrases_of
from tether.summarization.mentions import blank_out, count_mentions, keywords
from tether.summarization.numerals import may_stay_true, new_numbers
from tether.summarization.terms.reading import count_syllables

TEXTS = st.lists(st.sampled_from(["a", "b", "ab", "c"]), max_size=12)


@given(TEXTS, TEXTS)
def test_fragments_are_the_longest_runs_from_the_left(document, summary):
    runs = {tuple(document[i:j]) for i in range(13) for j in range(i + 1, 14)} - {()}
    expected, start = [], 0
    while start < len(summary):
        ends = range(start + 1, len(summary) + 1)
        length = max((end - start for end in ends if tuple(summary[start:end]) in runs), default=0)
        expected += [length] if length else []
        start += length or 1
    assert list(map(len, fragments(" ".join(document), " ".join(summary).upper()))) == expected


def test_the_documents_first_word_can_begin_any_fragment():
    assert fragments("Cats sleep all day.", "Day: cats sleep.") == [range(1), range(1, 3)]


def test_the_values_are_those_of_summeval(test_data):
    oracle = json.loads((test_data / "oracles/fragments-summeval.json").read_text())
    # Its tokens part at hyphens, and Tether's words do not.
    texts = oracle["document"], oracle["single"]["summary"]
    document, summary = (text.replace("-", " ") for text in texts)
    expected = oracle["single"]["expected"]
    lengths = [len(re.split("[ -]", fragment)) for fragment in expected["extractive_fragments"]]
    assert list(map(len, fragments(document, summary))) == lengths
    assert density(document, summary) == pytest.approx(expected["density"])
    for n in (2, 3):
        assert novel_share(document, summary, n) == pytest.approx(
            expected[f"percentage_novel_{n}-gram"]
        )


@pytest.mark.parametrize(
    ("summary", "sources"),
    [
        ("Red cats chase mice.", 1),
        ("Red cats chased mice while old dogs guard houses.", 2),
        ("Red cats chase, old dogs guard and small birds sing.", 3),
        ("Prices fell sharply.", 3),
        ("Red cats chase mice. Prices fell sharply.", 2),
        ("", 0),
    ],
)
def test_fusion(summary, sources):
    document = "Red cats chase the mice. Old dogs guard the house. Small birds sing at dawn."
    assert fusion(document, summary) == sources


@pytest.mark.parametrize(
    ("phrase", "text", "count"),
    [
        ("Al", "Alabama is not Sal.", 0),
        ("acme", "ACME's rival (Acme) won.", 2),
        ("New York", "in new\nyork", 1),
        ("C++", "C++, not C.", 1),
        ("O'Neil", "O’Neil ran.", 1),
        ("Straße", "STRASSE", 1),
        ("café", "cafe\u0301", 1),
        ("東京", "昨日東京で", 1),
        ("GPT-4", "GPT-4.5 follows GPT-4.", 1),
        ("500", "1,500 or 500, not 2.500", 1),
        ("a.b", "axb", 0),
    ],
)
def test_a_mention_is_whole_words_in_any_case(phrase, text, count):
    assert count_mentions(phrase, text) == len(blank_out(phrase, text, "_")) == count


@pytest.mark.parametrize(
    ("cell", "phrases"),
    [
        (None, []),
        ("Acme, Globex,", ["Acme", "Globex"]),
        ("Paris, Texas; Rome", ["Paris, Texas", "Rome"]),
        ("Acme, Inc., 1,000 units", ["Acme, Inc.", "1,000 units"]),
        ('["Paris, Texas", "acme", "Acme"]', ["Paris, Texas", "acme"]),
        (["A|B", None], ["A|B"]),
        (747.0, ["747"]),
    ],
)
def test_a_cell_of_phrases(cell, phrases):
    assert phrases_of(cell, "line 2") == phrases


def test_keywords_are_shared_words_with_names_first():
    assert keywords("Then Ada wrote programs.", "Then Ada wrote long programs.")[0] == "Ada"
    assert keywords("It rained.", "It was dry.") == []


DOCUMENT = (
    "In 2019 the 1,200 staff (twenty-five teams) earned $3.50 on 07 May, for three hours, in "
    "Tenerife."
)


@pytest.mark.parametrize(
    ("summary", "count"),
    [
        ("1200 staff earned 3.5 in 2019.", 0),
        ("25 teams, 3 hours, May 7, and no one left.", 0),
        ("120 staff in 201.", 2),
        ("They earned 3.05, or 35.", 2),
        ("Four million", 2),
        ("twenty teams", 1),
        ("٢٠١٩ and ٢٠٢٠", 1),
        ("often tennis", 0),
    ],
)
def test_numbers_are_compared_by_value(summary, count):
    assert len(new_numbers(summary, DOCUMENT)) == count


@pytest.mark.parametrize(
    ("beginning", "may"),
    [
        ("20", True),
        ("1,2", True),
        ("$3.", True),
        ("21", False),
        ("Ten", True),
        ("twenty-", True),
        ("Four", False),
        ("Ten staff", False),
        ("20 staff", False),
        ("9 20", False),
    ],
)
def test_a_number_that_is_still_being_written_gets_its_chance(beginning, may):
    assert may_stay_true(beginning, DOCUMENT) == may


def test_syllables_are_those_of_a_dictionary():
    spelled = (
        "cat the make ta-ble ta-bles jumped want-ed hous-es rules sum-ma-ry na-tion ra-di-o "
        "be-ing qui-et through beau-ti-ful gov-ern-ment un-der-stand-ing free whole"
    )
    found = {word: count_syllables(word.replace("-", "")) for word in spelled.split()}
    assert found == {word: word.count("-") + 1 for word in spelled.split()}
