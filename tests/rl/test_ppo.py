import pytest
import torch

from tether.rl.ppo import Targets, generalised_advantages

REWARDS, VALUES = torch.tensor([1.0, -2, 3, 4, 5]), torch.tensor([0.5, 1, -1, 2, 3])
IS_LAST = torch.tensor([False, False, True, False, True])


@pytest.mark.parametrize(("discount", "mix"), [(1, 1), (0.9, 0.7), (0.5, 0)])
def test_an_advantage_is_a_mix_of_the_returns_of_every_length(discount, mix):
    expected = []
    for start, end in [(0, 3), (1, 3), (2, 3), (3, 5), (4, 5)]:
        total = 0
        for steps in range(1, end - start + 1):
            seen = sum(discount**n * REWARDS[start + n] for n in range(steps))
            is_whole = start + steps == end
            guess = 0 if is_whole else discount**steps * VALUES[start + steps]
            total += mix ** (steps - 1) * (1 if is_whole else 1 - mix) * (seen + guess)
        expected.append(total - VALUES[start])
    found = generalised_advantages(REWARDS, VALUES, IS_LAST, discount, mix)
    torch.testing.assert_close(found, torch.stack(expected))


def test_the_loss_stops_pushing_at_the_clip_and_pulls_values_to_the_returns():
    targets = Targets.of(torch.zeros(5), VALUES, REWARDS, IS_LAST, 1, 1)
    assert targets.returns.tolist() == [2, 1, 3, 9, 5]
    assert targets.advantages.sign().tolist() == [-1, -1, 1, 1, -1]
    log_probs = torch.tensor([0.5, -0.5, 0.5, 0.1, 0], requires_grad=True)
    values = VALUES.clone().requires_grad_()
    loss, metrics = targets.loss(torch.arange(5), log_probs, values, clip_range=0.2)
    loss.backward()
    assert log_probs.grad.sign().tolist() == [1, 0, 0, -1, 1]
    torch.testing.assert_close(values.grad, 2 * (VALUES - targets.returns) / 5 / 8**0.5)
    assert metrics["clipped"] == pytest.approx(0.6)
