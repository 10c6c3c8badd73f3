"""The metrics as columns of a table."""

from collections.abc import Iterable

from tether.report.standings import Measure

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


def control_measures(names: Iterable[str]) -> list[Measure]:
    """Return those of these metrics that belong to a control."""
    titles = {
        "in_length_bin": Measure("in_length_bin", "Length as asked, %"),
        "length_error": Measure("length_error", "Length error, words", 1, more_is_better=False),
        "appear": Measure("appear", "Phrases that appear, %"),
        "qa_f1": Measure("qa_f1", "QA‑F1"),
        "new_numbers": Measure("new_numbers", "With a new number, %", more_is_better=False),
    }
    return [
        titles.get(name) or Measure(name, f"In the {name.removeprefix('in_')} asked for, %")
        for name in names
        if name in titles or name.startswith("in_")
    ]
