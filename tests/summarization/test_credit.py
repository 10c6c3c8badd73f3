import pytest
import torch

from tests import toys
from tether.rl.settings import MultiplierSettings
from tether.summarization.corpus import Record
from tether.summarization.settings import RLSettings
from tether.summarization.terms.lookup import Terms
from tether.summarization.terms.term import Attempt
from tether.summarization.training.constrained import ConstrainedTask
from tether.summarization.training.credit import Credit


def charges(term, text, discount=0.0):
    """Return the cost ahead of each token that has any, by place."""
    tokens = toys.tokenizer().encode(text)
    attempts = [Attempt("", ["Cats sleep."], {"words": [4, 6]}, text)]
    values = Terms().measure([term], attempts, toys.controls())[term]
    credit = Credit(toys.policy().codec, attempts, [tokens], len(tokens))
    [to_come] = credit.to_come(values, Terms().blame(term), discount).tolist()
    return {place: value for place, value in enumerate(to_come) if value}


@pytest.mark.parametrize(
    ("term", "text", "expected"),
    [
        ("length_bin_distance", "cats " * 5, {}),
        ("length_bin_distance", "cats " * 8, {6: 1 / 6, 7: 1 / 6}),
        ("length_bin_distance", "cats sleep.", {3: 1 / 3}),
        ("length_bin_distance", "", {0: 1 / 3}),
        ("trigram_repeat_share", "cats sleep now cats sleep now cats bark", {5: 1 / 6, 6: 1 / 6}),
        ("trigram_repeat_share", "catsx catsx catsx catsx now", {6: 1 / 3}),
        ("bad_ending", "cats sleep", {2: 1}),
        ("bad_ending", "cats in. dogs bark.", {5: 1}),
        ("rouge_1", "cats bark", {0: 0.5, 1: 0.5, 2: 0.5}),
    ],
)
def test_a_cost_falls_on_the_first_token_of_each_word_it_blames(term, text, expected):
    assert charges(term, text) == pytest.approx(expected)


def test_earlier_tokens_get_a_discounted_share_and_later_ones_none():
    expected = {place: 0.5 ** (6 - place) / 3 for place in range(7)}
    assert charges("length_bin_distance", "cats " * 7, discount=0.5) == pytest.approx(expected)


@pytest.mark.parametrize("baseline", ["leave_one_out", "greedy"])
def test_the_baseline_covers_reward_and_costs_place_by_place(baseline):
    settings = RLSettings(
        steps=1,
        reward={"rouge_1": 1.0},
        constraints={"bad_ending": 0.1},
        baseline=baseline,
        discount=0.5,
        multipliers=MultiplierSettings(initial=3.0, normalise=False),
    )
    batch = toys.examples_of([Record(id="", document="cats", summaries=["cats sleep."])])
    task = ConstrainedTask(toys.policy(), toys.lessons(batch, [], 8), settings)
    good, bad = (toys.tokenizer().encode(text) for text in ("cats sleep.", "cats bark"))
    advantages, _ = task.advantages(batch, [good, bad], [good] * (baseline == "greedy"))

    gap = (0.5 + 3 * torch.tensor([0.25, 0.5, 1.0, 0.0])) / (1 + 3)
    of_good = gap if baseline == "leave_one_out" else torch.zeros(4)
    torch.testing.assert_close(advantages, torch.cat([of_good, -gap[:3]]))
