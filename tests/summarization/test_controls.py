import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import toys
from tether.summarization.bins import LengthBins
from tether.summarization.control_settings import ControlSettings, LengthBinSettings, Spec
from tether.summarization.controls import Controls
from tether.summarization.corpus import Record
from tether.summarization.labels import label_corpus
from tether.summarization.terms.lookup import Terms
from tether.summarization.words import count_words


def fit(lengths, bins):
    return LengthBins.fit(["word " * length for length in lengths], LengthBinSettings(bins=bins))


def labelled(references, document="", test=(), **controls):
    splits = {
        split: [Record(id="", document=document, summaries=[text]) for text in texts]
        for split, texts in (("train", references), ("test", test))
    }
    return label_corpus(splits, ControlSettings(**controls), Terms())


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("", 0),
        ("Cats sleep .", 2),
        ("state-of-the-art , 3.5 % — it's", 3),
        ("a\u00a0b\nc\td", 4),
        ("кот спит", 2),
        ("猫在睡觉。", 4),
        ("GPT是模型", 4),
        ("コーヒー", 4),
        ("고양이가 잔다", 2),
        ("_ ... 😀", 0),
    ],
)
def test_what_a_word_is(text, count):
    assert count_words(text) == count


@given(st.text(st.characters(max_codepoint=0x24F, exclude_categories=["Cc"])))
def test_words_are_runs_with_a_letter_or_digit(text):
    assert count_words(text) == sum(any(map(str.isalnum, run)) for run in text.split())


def test_edges_are_quantiles():
    assert fit(range(1, 101), 4).ranges == [(1, 25), (26, 50), (51, 75), (76, None)]


@pytest.mark.parametrize(
    ("lengths", "ranges"),
    [
        ([7], [(1, None)]),
        ([5] * 20, [(1, None)]),
        ([3, 9], [(1, 3), (4, None)]),
        ([5] * 18 + [2, 8], [(1, 5), (6, None)]),
    ],
)
def test_ties_and_tiny_corpora_give_fewer_bins(lengths, ranges):
    assert fit(lengths, 10).ranges == ranges


@given(st.lists(st.integers(1, 40), min_size=1, max_size=60), st.integers(1, 15))
def test_no_bin_is_empty_and_each_reference_satisfies_only_its_own(lengths, count):
    bins = fit(lengths, count)
    requests = [{"words": list(words)} for words in bins.ranges]
    asked = [{"words": list(bins.range_for(length))} for length in lengths]
    assert len(requests) <= count
    for request in requests:
        assert request in asked
        assert Controls(length_bin=bins).satisfied(request, "", "word " * bins.aim(request))
        for length, own in zip(lengths, asked, strict=True):
            assert Controls(length_bin=bins).satisfied(request, "", "word " * length) == (
                request == own
            )


@pytest.mark.parametrize(("words", "aim"), [([7, None], 8), ([40, 50], 45), ([30, None], 33)])
def test_the_countdown_aims_inside_the_range(words, aim):
    assert toys.controls().length_bin.aim({"words": words}) == aim


def test_a_corpus_of_titles_is_told_from_one_of_sentences():
    titles, sentences = (
        ["Cats sleep", "Why dogs bark", "Who?"],
        ["Cats sleep.", "猫が寝る。", "Who"],
    )
    assert not labelled(titles)[0].full_stops
    assert labelled(sentences)[0].full_stops


@pytest.mark.parametrize(
    ("words", "aim"),
    [((25, 30), 27), ((40, 50), 45), ((1, 100), 22), ((40, 100), 45), ((1, 15), 10)],
)
def test_a_range_that_is_no_bin_is_aimed_at_safely_and_near_the_usual_length(words, aim):
    bins = LengthBins(edges=[18, 28], mean_lengths=[12, 22, 35])
    controls = Controls(length_bin=bins).under(Spec(words=words))
    assert controls.with_spec({"words": [1, 18]}) == {"words": list(words)}
    assert bins.aim({"words": words}) == aim
