"""The gallery of test summaries."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tether.report.page import Case, Exhibit, Folded, Gallery, Marked, Piece, Section
from tether.summarization.answers import Answer, Scores
from tether.summarization.ranges import describe_range
from tether.summarization.report.marks import KEY, faults_of, marked
from tether.summarization.report.results import DELIVERED, JUDGED, Results
from tether.summarization.requests import describe_request
from tether.summarization.terms.term import Attempt

# They bound the page at a few megabytes.
MOST_CASES = 300
MOST_CHARACTERS = 6000
NO_FAULT, ANY_FAULT = "no fault", "any fault"


def samples_section(results: Results) -> Section:
    """Show each system unaided and the delivered one, and then each variant."""
    runs = [run for run in results.answers if run[1] == "greedy" or run == DELIVERED]
    shown = {**{run: (results.answers[run], results.scores[run]) for run in runs}, **results.quoted}
    total = len(results.records)
    cases = []
    for row in np.linspace(0, total - 1, min(total, MOST_CASES)).round().astype(int).tolist():
        record, asked = results.records[row], results.answers[JUDGED][row]
        document = record.document[:MOST_CHARACTERS] + " …" * (
            len(record.document) > MOST_CHARACTERS
        )
        exhibits = [
            _exhibit(", ".join(run), record.document, answers[row], scores[row])
            for run, (answers, scores) in shown.items()
        ]
        title = f"{record.id}: {describe_request(asked.request)}"
        cases.append(Case(Folded(title, document), asked.references[0], exhibits))
    which = (
        f"All {total}"
        if len(cases) == total
        else f"An even sample of {len(cases)} of the {total:,}"
    )
    note = f"{which} test requests. A title opens its document."
    return Section("Samples", [note, Gallery(cases, _filters(cases), KEY)])


def _exhibit(label: str, document: str, answer: Answer, scores: Scores) -> Exhibit:
    attempt = Attempt(document, answer.references, answer.request, answer.summary, answer.finished)
    faults = ["no summary"] if answer.error else list(faults_of(attempt))
    faults += [
        f"outside its {name.removeprefix('in_')}"
        for name, hit in scores.metrics.items()
        if name.startswith("in_") and name != "in_length_bin" and hit == 0
    ]
    tags = {"System": [label], "Outcome": [ANY_FAULT, *faults] if faults else [NO_FAULT]}
    if "words" in answer.request:
        tags["Words asked"] = [describe_range(answer.request["words"])]
    length = f"{scores.words} word{'s' * (scores.words != 1)}"
    verdict = Marked(", ".join([length, *faults]), good=not faults)
    return Exhibit(label, verdict, [Piece(answer.error)] if answer.error else marked(attempt), tags)


def _filters(cases: Sequence[Case]) -> Mapping[str, Sequence[str]]:
    found: dict[str, dict[str, None]] = {}
    for exhibit in (exhibit for case in cases for exhibit in case.exhibits):
        for name, values in exhibit.tags.items():
            found.setdefault(name, {}).update(dict.fromkeys(values))
    orders: dict[str, Callable[[str], Any]] = {
        "System": lambda _: 0,
        "Outcome": lambda value: (value not in (NO_FAULT, ANY_FAULT), value),
        "Words asked": lambda value: int(value.rstrip("+").partition("-")[0]),
    }
    return {name: sorted(values, key=orders[name]) for name, values in found.items()}
