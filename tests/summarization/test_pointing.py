"""The tokens that the countdown and the echo point at, against counts made on plain words."""

from collections import Counter
from math import log

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests import toys
from tether.rl.loop import Trainer
from tether.summarization.bins import LengthBins
from tether.summarization.examples import Query
from tether.summarization.model.vocabulary import Vocabulary
from tether.summarization.settings import RLSettings
from tether.summarization.signals import outlook
from tether.summarization.signals.countdown import Countdown
from tether.summarization.signals.echo import Echo
from tether.summarization.training.constrained import ConstrainedTask


@pytest.fixture(scope="module")
def vocabulary(t5_tokenizer):
    return Vocabulary(t5_tokenizer, 32128)


@given(
    st.lists(st.sampled_from(["the", "The", "cat", "ran", "Netanyahu"]), min_size=1, max_size=14)
)
def test_the_echo_points_at_the_words_that_would_repeat_a_trigram(t5_tokenizer, vocabulary, words):
    def ids(text):
        return t5_tokenizer.encode(text, add_special_tokens=False)

    echo, expected = Echo(vocabulary), Counter()
    echo.boost.data[1, 1] = -1  # For a word that makes a run of three.
    state = echo.start([Query("", None, {})])
    for token in ids(" ".join(words)):
        state = echo.advance(state, torch.tensor([token]))
    folded = [word.lower() for word in words]
    for place in range(2, len(words)):
        expected[ids(words[place])[0]] += folded[place - 2 : place] == folded[-2:]
    push, found = echo(state), Counter()
    for token, boost in zip(push.pointed[0].tolist(), push.boosts[0].tolist(), strict=True):
        found[token] += boost
    assert +found == +expected


def test_the_outlook_gives_each_words_odds_of_an_end_in_range(
    t5_tokenizer, vocabulary, monkeypatch
):
    monkeypatch.setattr(outlook, "SMOOTHING", 1e-6)
    texts = ["It is the end . The price of a book is 4.50 now!", "Read the book, Mr. Li"]
    sentences = [
        s.split()
        for s in ("It is the end", "The price of a book is 4.50 now", "Read the book Mr Li")
    ]
    table = outlook.Outlook(32128)
    table.fit([np.array(t5_tokenizer.encode(text)) for text in texts], vocabulary)
    to_write = [(word, len(s) - place) for s in sentences for place, word in enumerate(s)]

    for word, fewest, most in [
        ("the", 2, 2),
        ("the", 0, 5),
        ("book", 3, 3),
        ("Mr", 2, 2),
        ("is", 3, 4),
    ]:
        own = np.mean([fewest <= n <= most for other, n in to_write if other == word])
        # Each of the nine distances is counted once more.
        usual = (sum(fewest <= n <= most for _, n in to_write) + most - max(fewest, 1) + 1) / 26
        place = table.tokens.tolist().index(t5_tokenizer.convert_tokens_to_ids(f"▁{word}"))
        found = table(torch.tensor([fewest]), torch.tensor([most]))[0, place]
        assert found.item() == pytest.approx(log(own / usual), abs=1e-4)
    assert not table(torch.tensor([1]), torch.tensor([9])).any()


@pytest.mark.parametrize(
    ("asked", "window"),
    [
        ([1, 20], (1, 20)),
        ([31, None], (31, None)),
        ([40, 50], (40, 50)),
        ([7, 7], (7, 7)),
        ([1, 200], (20, 30)),
    ],
)
def test_a_range_wider_than_any_bin_is_narrowed_to_a_usual_length(asked, window):
    assert LengthBins(edges=[20, 30], mean_lengths=[15, 25, 40]).window({"words": asked}) == window


@pytest.mark.parametrize(
    ("text", "is_held_back"),
    [
        ("It costs 1234", False),
        ("at 6 p", False),
        ("at 6 p.m", False),
        ("in the U.S", False),
        ("Ask Dr", False),
        ("It rains", True),
        ("It is John's", True),
    ],
)
def test_an_early_stop_is_held_back_but_not_the_point_of_a_number(
    t5_tokenizer, vocabulary, text, is_held_back
):
    countdown = Countdown(toys.controls().length_bin, vocabulary, 1, size=1)
    countdown.boost["stop"].data.fill_(1)
    state = countdown.start([Query("", None, {"words": [6, 7]})])
    for token in t5_tokenizer.encode(text, add_special_tokens=False):
        state = countdown.advance(state, torch.tensor([token]))
    push = countdown(state)
    assert (
        push.boosts[push.pointed == t5_tokenizer.convert_tokens_to_ids(".")].sum() < 0
    ) == is_held_back


@pytest.mark.parametrize("end", [".", '."', ".'", ".)"])
def test_a_closing_mark_does_not_reopen_a_sentence(t5_tokenizer, vocabulary, end):
    countdown = Countdown(toys.controls().length_bin, vocabulary, 1, size=1)
    countdown.boost["end"].data.fill_(1)
    state = countdown.start([Query("", None, {"words": [4, 4]})])
    for token in t5_tokenizer.encode(f"It was a disaster{end}", add_special_tokens=False):
        state = countdown.advance(state, torch.tensor([token]))
    assert countdown(state).boosts[0, 0] == 1


def test_a_model_of_exact_lengths_is_shown_one_length():
    bins = LengthBins(edges=[20, 30], mean_lengths=[15, 25, 40], is_exact=True)
    assert bins.window({"words": [40, 50]}) == (45, 45)
    assert bins.window({"words": [31, None]}) == (40, 40)
    assert bins.window({}) == (25, 25)


def test_requests_do_not_depend_on_how_a_batch_is_split():
    lessons = toys.lessons(toys.examples(50), [])
    whole, halves = (
        ConstrainedTask(toys.policy(), lessons, RLSettings(steps=1, batch_size=size))
        for size in (20, 10)
    )
    parts = [*halves.batch(2).examples, *halves.batch(3).examples]
    assert [e.request for e in whole.batch(1).examples] == [e.request for e in parts]
    assert [e.request for e in whole.batch(1).references] == [e.request for e in whole.examples(1)]


def test_no_step_turns_a_boost_around():
    task = ConstrainedTask(toys.policy(), toys.lessons(toys.examples(50), []), RLSettings(steps=3))
    for step in (1, 2, 3):
        Trainer(task, task.settings, seed=0).step(step)
    boosts = torch.cat(task.policy.signals.weights(are_boosts=True))
    assert boosts.min() == 0 < boosts.max()


@pytest.mark.parametrize("share", [0.0, 0.5, 1.0])
def test_rl_asks_for_other_bins_than_the_references(share):
    examples = toys.examples(50)
    settings = RLSettings(steps=1, batch_size=600, other_bins=share)
    task = ConstrainedTask(toys.policy(), toys.lessons(examples, []), settings)
    pairs = zip(task.batch(3).examples, task.examples(3), strict=True)
    changed = np.mean([asked.request != own.request for asked, own in pairs])
    assert changed == pytest.approx(
        share * (1 - 1 / len(task.controls.length_bin.ranges)), abs=0.05 * bool(share)
    )
