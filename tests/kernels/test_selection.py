import torch
from hypothesis import given
from hypothesis import strategies as st

from tether.kernels.selection import largest


@given(width=st.integers(10, 9000), count=st.integers(1, 10), seed=st.integers(0, 99))
def test_the_largest_are_those_of_topk(width, count, seed):
    values = torch.randn(5, width, generator=torch.Generator().manual_seed(seed))
    values[1] = values[1].sort().values
    values[2] = values[2].round()
    values[3, 2:] = -torch.inf
    found, places = largest(values, count)
    assert torch.equal(found, values.topk(count).values)
    assert torch.equal(found, values.gather(1, places))
    assert all(len(set(row)) == count for row in places.tolist())
