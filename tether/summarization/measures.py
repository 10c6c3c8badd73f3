"""The metrics as columns of a table."""

from collections.abc import Iterable, Sequence

import numpy as np

from tether.report.standings import Entrant, Measure

ROUGE_1 = Measure("rouge1", "ROUGE‑1")
SATISFIED = Measure("satisfied", "Satisfied")
QUALITY = (
    ROUGE_1,
    Measure("rouge2", "ROUGE‑2"),
    Measure("rougeL", "ROUGE‑L"),
    Measure("rougeLsum", "ROUGE‑Lsum"),
    Measure("bertscore", "BERTScore"),
)
FAULTS = (
    Measure("repeated_trigrams", "Repeated trigrams", more_is_better=False),
    Measure("bad_endings", "Unfinished or broken", more_is_better=False),
)
HEADLINE = (*QUALITY, SATISFIED, *FAULTS)


def measures_for(entrants: Sequence[Entrant]) -> list[Measure]:
    """Return the headline, and each measure of a control or a limit that says something more."""
    names = list(dict.fromkeys(name for entrant in entrants for name in entrant.samples))
    terms = [
        Measure(name, name.removeprefix("term/"), 1, more_is_better=None, digits=4)
        for name in names
        if name.startswith("term/")
    ]

    def repeats(measure: Measure, other: Measure) -> bool:
        return all(
            other.name in own
            and np.array_equal(own[measure.name].values, own[other.name].values, True)
            for own in (entrant.samples for entrant in entrants)
            if measure.name in own
        )

    kept = list(HEADLINE)
    for measure in (*control_measures(names), *terms):
        kept += [] if any(repeats(measure, other) for other in kept) else [measure]
    return kept


def control_measures(names: Iterable[str]) -> list[Measure]:
    """Return those of these metrics that belong to a control."""
    titles = {
        "in_length_bin": Measure("in_length_bin", "Length as asked, %"),
        "length_error": Measure("length_error", "Length error, words", 1, False, digits=2),
        "appear": Measure("appear", "Phrases that appear, %"),
        "qa_f1": Measure("qa_f1", "QA‑F1"),
        "new_numbers": Measure("new_numbers", "With a new number, %", more_is_better=False),
    }
    return [
        titles.get(name) or Measure(name, f"In the {name.removeprefix('in_')} asked for, %")
        for name in names
        if name in titles or name.startswith("in_")
    ]
