"""How well each control is followed, by its own measure."""

from collections import Counter
from collections.abc import Mapping

from tether.report.page import Block, Section, Table
from tether.summarization.report.results import DELIVERED, JUDGED, Results

TITLES = {
    "in_length_bin": "Length as asked, %",
    "length_error": "Length error, words",
    "appear": "Phrases that appear, %",
    "qa_f1": "QA‑F1",
    "new_numbers": "With a new number, %",
}


def metrics_table(results: Results, titles: Mapping[str, str]) -> Table:
    """Return a row for each system and decoder."""
    rows = [
        [system, decoder, *(f"{metrics[name]:.1f}" for name in titles)]
        for system, decoders in results.metrics.items()
        for decoder, metrics in decoders.items()
    ]
    return Table(["System", "Decoder", *titles.values()], rows, first_number=2)


def control_sections(results: Results) -> list[Section]:
    """Return the measures of all controls and, for those with numbered bins, of each bin."""
    titles = TITLES | {
        f"in_{name}": f"In the {name} asked for, %" for name in results.controls.bins
    }
    system, decoder = JUDGED
    measured = {k: title for k, title in titles.items() if k in results.metrics[system][decoder]}
    blocks: list[Block] = [metrics_table(results, measured)]
    if "appear" in measured:
        blocks.append("A measure of phrases leaves out the requests that name none.")
    for name in results.controls.bins:
        blocks += [
            f"{name}: the share of each bin's requests that lands there.",
            _hits(results, name),
        ]
    return [Section("Controls", blocks)] if measured else []


def _hits(results: Results, name: str) -> Table:
    runs = [*results.greedy_runs, ("rl", "beam"), DELIVERED]
    asked = [answer.request[name] for answer in results.answers[JUDGED]]
    totals = Counter(asked)
    hits = {
        run: Counter(
            index
            for index, row in zip(asked, results.scores[run], strict=True)
            if row.metrics[f"in_{name}"]
        )
        for run in runs
    }
    rows = [
        [str(index), label, str(count), *(f"{hits[run][index] / count:.1%}" for run in runs)]
        for index, label in enumerate(results.controls.bins[name].labels)
        if (count := totals[index])
    ]
    return Table(["Bin", "Range", "Requests", *map(", ".join, runs)], rows, first_number=2)
