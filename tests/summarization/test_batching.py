from hypothesis import given
from hypothesis import strategies as st

from tether.summarization.experts.batching import MAX_PADDING, TOKENS_PER_BATCH, even_batches


@given(st.lists(st.integers(0, 60) | st.integers(0, 3000)))
def test_each_text_comes_once_with_little_padding(lengths):
    batches = list(even_batches(lengths, is_cpu=True))
    assert sorted(place for batch in batches for place in batch) == list(range(len(lengths)))
    for batch in batches:
        own = [lengths[place] for place in batch]
        assert max(own) * len(own) - sum(own) <= MAX_PADDING
        assert len(own) == 1 or max(own) * len(own) <= TOKENS_PER_BATCH
