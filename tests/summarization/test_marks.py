"""What the report marks in a summary, and the baselines that it shows."""

from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from tether.summarization.bins import Bins, LengthBins
from tether.summarization.controls import Controls
from tether.summarization.every_bin import in_every_bin
from tether.summarization.extractive import lead, length_matched
from tether.summarization.report.marks import faults_of, marked
from tether.summarization.terms.term import Attempt

DOCUMENT = "Acme opened a plant in Porto. It rained. The plant in Porto employs 40. Acme grows."


def attempt(summary, **request):
    return Attempt(DOCUMENT, ["Acme opened a new plant."], request, summary, True)


def marks(summary, **request):
    return [(p.text, *p.marks, p.reason) for p in marked(attempt(summary, **request)) if p.marks]


def test_copies_phrases_and_faults_are_marked_where_they_are():
    summary = "So “ACME” built a plant in Porto - for 50 people and."
    assert marks(summary, mention=["Acme"], no_new_numbers=True, words=[1, 10]) == [
        ("“ACME”", "asked", ""),
        ("a plant in Porto", "copied", ""),
        ("50", "fault", "new number"),
        ("and.", "fault", "broken ending, too long"),
    ]
    assert marks("It is so, it is so now.") == [("it is so", "fault", "repeats")]
    assert marks("他们在东京建厂了。", mention=["东京"]) == [("东京", "asked", "")]
    found = faults_of(attempt("It is a plant.", words=[9, None], mention=["Acme"]))
    assert found == {"too short": [], "phrase missing": []}


@given(st.text("aA 1.<ß京\n-", max_size=30))
def test_marking_changes_no_character(summary):
    pieces = marked(attempt(summary, words=[1, 2], mention=["a", "京"], no_new_numbers=True))
    assert "".join(piece.text for piece in pieces) == summary


def test_the_baselines_take_the_opening_and_the_central_sentences():
    assert lead(DOCUMENT).split() == DOCUMENT.split()[:14]
    central = "Acme opened a plant in Porto.\nThe plant in Porto employs 40."
    assert length_matched(DOCUMENT, {"words": [10, 12]}, "") == central
    assert length_matched(DOCUMENT, {}, "Two words") == "Acme grows."
    assert (
        length_matched("Not enough.\nThis one is far too long.", {"words": [3, None]}, "")
        != "Not enough."
    )


@given(st.lists(st.integers(1, 9), min_size=1, max_size=6), st.integers(1, 30), st.integers(0, 3))
def test_the_extract_is_as_near_to_the_range_as_any_choice_of_sentences(lengths, low, width):
    def off(length):
        return max(low - length, length - low - width, 0)

    document = "\n".join(" ".join(f"w{n}" for n in range(length)) for length in lengths)
    choices = (c for size in range(1, 7) for c in combinations(lengths, size))
    found = length_matched(document, {"words": [low, low + width]}, "")
    assert off(len(found.split())) == min(off(sum(choice)) for choice in choices)


def test_every_bin_of_every_control_is_asked_of_each_document_once():
    controls = Controls(
        length_bin=LengthBins(edges=[5], mean_lengths=[3, 8]),
        bins={"density_bin": Bins(edges=[2], medians=[1, 3], quantiles=[])},
    )
    own = {"words": [1, 5], "density_bin": 1}
    found = in_every_bin([("a", own), ("a", {}), ("b", own)], controls)
    each = [own, own | {"words": [6, None]}, own | {"density_bin": 0}, own]
    varied = ["length_bin"] * 2 + ["density_bin"] * 2
    assert found == [(place, *one) for place in (0, 2) for one in zip(varied, each, strict=True)]
