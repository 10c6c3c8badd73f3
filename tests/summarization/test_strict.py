"""The promise of the strict decoder, and the ranges that it is made about."""

import itertools
import re

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests import toys
from tether.errors import TetherError
from tether.summarization.endings import ends_naturally
from tether.summarization.examples import Query
from tether.summarization.generation import steered
from tether.summarization.generation.decoder import Decoder
from tether.summarization.generation.strict import write_strictly
from tether.summarization.ranges import parse_range
from tether.summarization.words import count_words, words


class ChainDecoder(Decoder):
    """A model whose next token hangs on the last one alone, so that its best text is known."""

    def __init__(self, model, prompts, chain):
        super().__init__(model, prompts, 30)
        ids = {piece.lstrip("▁"): i for piece, i in model.tokenizer.get_vocab().items()}
        self.table = torch.full((len(ids), len(ids)), 1e-9)
        for last, following in chain.items():
            for token, probability in following.items():
                self.table[ids[last], ids[token]] = probability

    def next_logits(self):
        return self.table[self._tokens[:, -1]].log()

    def append(self, tokens, rows):
        self._tokens = torch.cat([self._tokens[rows], tokens[:, None]], dim=1)

    def coverage_penalty(self):
        return 0


@pytest.fixture
def write(monkeypatch):
    def by_chain(chain, low, high, full_stops=True):
        monkeypatch.setattr(steered, "Decoder", lambda m, p, *_: ChainDecoder(m, p, chain))
        policy, [example] = toys.policy(), toys.examples(1)
        policy.controls.full_stops = full_stops
        query = Query(example.document, example.source, {"words": [low, high]})
        return write_strictly(policy, [query], 30, toys.beam(2))[0]

    return by_chain


# It can say "cats sleep." or "dogs bark here now.", in any order, and would like to stop at once.
SENTENCES = {
    "<pad>": {"cats": 0.9, "dogs": 0.1},
    "cats": {"sleep": 1},
    "sleep": {".": 1},
    "dogs": {"bark": 1},
    "bark": {"here": 0.97, ".": 0.03},
    "here": {"now": 0.97, ".": 0.03},
    "now": {".": 1},
    ".": {"</s>": 0.98, "dogs": 0.015, "cats": 0.005},
}


@pytest.mark.parametrize(
    ("low", "high", "summary"),
    [
        (1, 3, "cats sleep."),
        (4, 5, "dogs bark here now."),
        (5, 7, "cats sleep. dogs bark here now."),
    ],
)
def test_the_search_finds_the_one_text_that_fits(write, low, high, summary):
    assert write(SENTENCES, low, high).text == summary


def test_a_sentence_is_never_stopped_where_the_model_would_go_on(write):
    chain = SENTENCES | {"<pad>": {"dogs": 1}, ".": {"</s>": 1}}
    output = write(chain, 2, 3)
    assert (output.text, output.problem) == (
        "",
        "no summary came to a natural end as asked (2-3 words)",
    )


def test_a_model_that_is_pushed_past_its_end_may_not_babble(write):
    letters = "abcdefghijkl"
    chain = {"<pad>": {"cats": 1}, "cats": {"sleep": 1}, "sleep": {".": 1}, "dogs": {"a": 1}}
    chain |= {".": {"</s>": 0.999, "dogs": 0.001}, "l": {"bark": 1}, "bark": {"here": 1}}
    chain |= {"here": {"now": 1}, "now": {".": 1}}
    for certainty, is_written in ((1, True), (0.15, False)):
        rest = dict.fromkeys("stuvwxy", (1 - certainty) / 7 + 1e-9)
        chain |= {a: {b: certainty} | rest for a, b in itertools.pairwise(letters)}
        assert bool(write(chain, 6, 6).text) == is_written


def test_a_title_gets_no_full_stop_and_ends_only_where_the_model_would(write):
    chain = {
        "<pad>": {"birds": 0.9, "fish": 0.1},
        "birds": {"sing": 1},
        "sing": {"here": 0.99, "</s>": 0.01},
        "here": {"</s>": 1},
        "fish": {"swim": 1},
        "swim": {"</s>": 1},
    }
    assert write(chain, 1, 5, full_stops=False).text == "birds sing here"
    assert write(chain, 2, 2, full_stops=False).text == "fish swim"
    assert write(chain, 1, 5, full_stops=True).problem


def test_a_document_too_short_for_the_request_is_refused():
    policy, examples = toys.policy(trained_signal=True), toys.examples(1)
    short = Query("One two three four five.", examples[0].source, {"words": [40, 50]})
    [output] = write_strictly(policy, [short], 100, toys.beam(5))
    assert output.problem == "a document of 5 words is too short for a summary of 40-50 words"


def test_a_trained_model_keeps_the_promise_and_batching_changes_nothing():
    policy = toys.trained_policy()
    queries = [
        Query(example.document, example.source, {"words": [low, low + 1]})
        for example, low in itertools.product(toys.examples(3), (1, 4, 6))
    ]
    outputs = write_strictly(policy, queries, 24, toys.beam(3))
    assert outputs[::4] == [
        write_strictly(policy, [query], 24, toys.beam(3))[0] for query in queries[::4]
    ]
    for query, output in zip(queries, outputs, strict=True):
        low, high = query.request["words"]
        length = len(re.findall(r"\S*[a-z]\S*", output.text))
        assert low <= length <= high
        assert output.text.endswith(".")


@pytest.mark.parametrize(
    ("summary", "unsure", "sure"),
    [
        ("The cats sleep all day.", True, True),
        ('He said "the cats sleep."', True, True),
        ("猫は一日中寝ている。", True, True),
        ("The cats sleep all day", False, False),
        ("The cats sleep all of the .", False, False),
        ("The cats sleep all , , , , , .", False, False),
        ("0 scores.", False, False),
        ("The cats belong to Mr.", False, False),
        ("The cats sleep all day. And then.", False, False),
        ("The cats moved to the U.S.", False, True),
        ("The cats belong to John F.", False, True),
        ("The cats slept for 3.", False, True),
        ('He said "the cats sleep.', False, True),
    ],
)
def test_which_ends_are_natural(summary, unsure, sure):
    assert [ends_naturally(summary, "", True, would, 9) for would in (False, True)] == [
        unsure,
        sure,
    ]


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (
            ["40-50", " 40 – 50 words", "40 to 50", "[40, 50]", (40, 50), {"words": [40, 50]}],
            (40, 50),
        ),
        (["40+", "40-", [40, None]], (40, None)),
        (["-50", "0-50", (None, 50)], (1, 50)),
        (["45", "45.0", 45], (45, 45)),
    ],
)
def test_ranges_as_people_write_them(spellings, expected):
    assert set(map(parse_range, spellings)) == {expected}


@pytest.mark.parametrize(
    "value",
    ["", "-", "50-40", "0", "short", "4.5", "2000-3000", True, (1, 2, 3), (-5, 3), (1.5, 3)],
)
def test_what_is_no_range_is_refused(value):
    with pytest.raises(TetherError, match="words"):
        parse_range(value)


@given(st.text() | st.text("a1 .-_\n\x1c\x85\xa0é\u0301猫ーั½"))
def test_the_fast_count_is_the_number_of_words(text):
    assert count_words(text) == len(words(text))


@pytest.mark.parametrize(("document", "number"), [("ten", "ten"), ("two", "two"), ("six", "now")])
def test_a_number_that_the_document_lacks_gives_way_to_the_next_best(monkeypatch, document, number):
    monkeypatch.setattr(toys, "WORDS", [*toys.WORDS, "ten", "two"])
    chain = {
        "<pad>": {"cats": 1},
        "cats": {"ten": 0.7, "two": 0.2, "now": 0.1},
        **{word: {".": 1} for word in ("ten", "two", "now")},
        ".": {"</s>": 1},
    }
    monkeypatch.setattr(steered, "Decoder", lambda m, p, *_: ChainDecoder(m, p, chain))
    query = Query(f"{document} cats", toys.examples(1)[0].source, {"no_new_numbers": True})
    assert write_strictly(toys.policy(), [query], 9, toys.beam(1))[0].text == f"cats {number}."
