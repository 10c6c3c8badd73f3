import pytest

from tests import toys
from tether.errors import TetherError
from tether.summarization.answers import Scores
from tether.summarization.scoring import headline
from tether.summarization.terms import Attempt, check_objective, measure


def value(term, summary, reference="Cats sleep.", words=(4, 6), finished=True):
    attempt = Attempt("", [reference], {"words": list(words)}, summary, finished)
    return measure([term], [attempt], toys.controls())[term][0]


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("rouge_1", 1.0),
        ("rouge_2", 2 / 3),
        ("rouge_l", 0.5),
        ("rouge_lsum", 1.0),
        ("rouge_mean", (1 + 2 / 3 + 0.5) / 3),
    ],
)
def test_rouge_rewards(term, expected):
    assert value(term, "Dogs bark. Cats sleep.", "Cats sleep. Dogs bark.") == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("length", "words", "bins"),
    [
        (4, (4, 6), 0),
        (6, (4, 6), 0),
        (7, (4, 6), 1),
        (50, (1, 3), 2),
        (500, (7, None), 0),
        (0, (1, 3), 1),
        (6, (4, 5), 1),
        (2, (None, 5), 0),
    ],
)
def test_length_bin_distance(length, words, bins):
    assert value("length_bin_distance", "word " * length, words=words) == pytest.approx(bins / 3)


@pytest.mark.parametrize(
    ("summary", "share"),
    [("", 0), ("a a", 0), ("a b c d", 0), ("a a a a a", 2 / 3), ("A b, c . a b c.", 1 / 4)],
)
def test_repeated_trigrams(summary, share):
    assert value("trigram_repeat_share", summary) == pytest.approx(share)


@pytest.mark.parametrize(
    "summary",
    ["", ".", "Cats sleep", "Cats sleep on the.", "Cats and . Dogs bark.", "Cats sleep,."],
)
def test_broken_endings(summary):
    assert value("bad_ending", summary) == 1


@pytest.mark.parametrize(
    "summary",
    ["Cats sleep.", 'He said "go."', "Take plan A.", "They bathe .", "猫睡。", "Is it in?"],
)
def test_sound_endings(summary):
    assert value("bad_ending", summary) == 0
    assert value("bad_ending", summary, finished=False) == 1


def test_what_people_wrote_sets_the_standard():
    long = "The new mayor took her oath."
    assert value("bad_ending", "She was then sworn in.", reference=long) == 1
    assert value("bad_ending", "She was then sworn in.", reference="They swore her in.") == 0
    assert value("bad_ending", f"{long} The result.", reference=long) == 1
    assert value("bad_ending", f"{long} Crowds cheered.", reference=f"{long} It rained.") == 0


def test_titles_need_no_full_stop():
    assert value("bad_ending", "Sleeping cats", reference="On cats") == 0
    assert value("bad_ending", "Sleeping cats of the", reference="On cats") == 1


@pytest.mark.parametrize(
    ("reward", "constraints", "message"),
    [
        ({"rogue": 1}, {}, "rl.reward.rogue: no such term"),
        ({"rouge_1": 1}, {"length": 0.1}, "rl.constraints.length: no such term"),
        ({"rouge_1": 1}, {"trigram_repeat_share": -0.9}, "trigram_repeat_share: .* impossible"),
        ({"rouge_1": 1}, {"bad_ending": 2}, "bad_ending: .* from 0 to 1"),
    ],
)
def test_a_wrong_objective_is_named(reward, constraints, message):
    with pytest.raises(TetherError, match=message):
        check_objective(reward, constraints)


def test_a_headline_is_the_plain_mean():
    rows = [Scores(id="", words=1, metrics={"rouge1": score}, terms={}) for score in (1, 0, 0)]
    assert headline(rows) == {"rouge1": 33.33}
