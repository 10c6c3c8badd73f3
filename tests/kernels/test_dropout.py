import pytest
import torch
from scipy.stats import binomtest

from tether.kernels.dropout import dropout


@pytest.mark.parametrize("rate", [0.001, 0.1, 0.5, 0.9])
def test_each_value_is_dropped_at_the_rate_and_the_mean_is_kept(rate):
    torch.manual_seed(0)
    values = torch.ones(50_001, 4, requires_grad=True)
    found = dropout(values, rate)
    for column in found.T:  # One for each quarter of a random word.
        assert binomtest(int((column == 0).sum()), len(column), rate).pvalue > 1e-3
    assert found.max().item() == pytest.approx(1 / (1 - rate), rel=1e-3)
    assert torch.equal(torch.autograd.grad(found.sum(), values)[0], found)


def test_the_seed_decides_what_is_dropped():
    drawn = []
    for seed in (1, 1, 2):
        torch.manual_seed(seed)
        drawn.append(dropout(torch.ones(99), 0.5).tolist())
    assert drawn[0] == drawn[1] != drawn[2]


@pytest.mark.parametrize(("rate", "left"), [(0.0, 5), (1.0, 0)])
def test_the_extremes(rate, left):
    assert dropout(torch.ones(5), rate).sum() == left
