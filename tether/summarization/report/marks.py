"""Marking what a summary copied, what it was asked to mention, and where it breaks a rule."""

from collections import defaultdict
from itertools import groupby

from tether.report.page import Piece
from tether.summarization.copying import fragments
from tether.summarization.mentions import is_mentioned, mentioned_words
from tether.summarization.numerals import new_numbers
from tether.summarization.ranges import is_within
from tether.summarization.requests import context_of
from tether.summarization.terms.form import bad_endings, repeating_words, words_out_of_range
from tether.summarization.terms.term import Attempt
from tether.summarization.words import count_words, word_spans

SHORTEST_COPY = 3
KEY = (
    Piece(f"{SHORTEST_COPY} or more words copied in a row", ("copied",)),
    Piece(" · "),
    Piece("a phrase that was asked for", ("asked",)),
    Piece(" · "),
    Piece("a fault", ("fault",)),
)


def faults_of(attempt: Attempt) -> dict[str, list[int]]:
    """Return each kind of fault that a summary has, with the places of the words at fault."""
    summary, request, length = attempt.summary, attempt.request, count_words(attempt.summary)
    faults = {
        "repeats": [p for last in repeating_words(attempt, 3) for p in range(last - 2, last + 1)],
        "broken ending": [place - 1 for place in bad_endings(attempt)],
    }
    if request.get("no_new_numbers"):
        starts = new_numbers(summary, context_of(attempt.document, request))
        faults["new number"] = [count_words(summary[: start + 1]) - 1 for start in starts]
    faults = {kind: places for kind, places in faults.items() if places}
    if "words" in request and not is_within(length, request["words"]):
        is_short = length < request["words"][0]
        faults |= {"too short": []} if is_short else {"too long": words_out_of_range(attempt)}
    if not all(is_mentioned(phrase, summary) for phrase in request.get("mention", ())):
        faults["phrase missing"] = []
    return faults


def marked(attempt: Attempt) -> list[Piece]:
    """Cut a summary into pieces whose words have the same marks."""
    text, marks, reasons = attempt.summary, defaultdict(set), defaultdict(set)
    copied = (run for run in fragments(attempt.document, text) if len(run) >= SHORTEST_COPY)
    asked = (
        r for phrase in attempt.request.get("mention", ()) for r in mentioned_words(phrase, text)
    )
    for mark, runs in (("copied", copied), ("asked", asked)):
        for run in runs:
            for place in run:
                marks[place].add((mark, run.start))  # So that two runs in a row show a gap.
    for kind, places in faults_of(attempt).items():
        for place in places:
            marks[place].add(("fault", 0))
            reasons[place].add(kind)

    pieces, done, spans = [], 0, word_spans(text)
    for (own, why), group in groupby(range(len(spans)), lambda p: (marks[p], reasons[p])):
        if own:
            places = list(group)
            start, end = spans[places[0]][0], spans[places[-1]][1]
            names = tuple(sorted({mark for mark, _ in own}))
            pieces += [
                Piece(text[done:start]),
                Piece(text[start:end], names, ", ".join(sorted(why))),
            ]
            done = end
    return [piece for piece in (*pieces, Piece(text[done:])) if piece.text]
