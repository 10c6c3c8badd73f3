from hypothesis import given, settings
from hypothesis import strategies as st

from tether.summarization.sentences import _punkt, sentences

PIECES = ["cats", "Dogs", "a", "J", "Mr", "U.S", "vs", "3", "4.5", ". ", ". ", " ", *'.?!")(,\té\n']


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_the_shortcuts_cut_where_punkt_does(text):
    expected = [s.strip() for line in text.split("\n") for s in _punkt().tokenize(line)]
    assert sentences(text) == expected
