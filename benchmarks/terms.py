"""Every term on one RL batch: python -m benchmarks.terms. There is no peer, so it gives seconds."""

import json
import time
from collections.abc import Iterator
from statistics import median

from tabulate import tabulate

from benchmarks.command import options
from benchmarks.metrics import candidates_for
from benchmarks.workloads import read_records, take
from tether.errors import TetherError
from tether.summarization.control_settings import ControlSettings
from tether.summarization.controls import Controls
from tether.summarization.corpus import Record
from tether.summarization.labels import label_corpus
from tether.summarization.terms.catalogue import TERMS
from tether.summarization.terms.lookup import Terms
from tether.summarization.terms.term import Attempt

DOCUMENTS, SAMPLES = 8, 4
CONTROLS = (
    "length_bin",
    "keywords",
    "density_bin",
    "novel_bigram_bin",
    "novel_trigram_bin",
    "fusion_bin",
)


def batches_of(records: list[Record]) -> tuple[Controls, list[list[Attempt]]]:
    """Return controls of every kind, and attempts at their requests. No document comes twice."""
    settings = ControlSettings.model_validate({name: {} for name in CONTROLS})
    controls, labels = label_corpus({"train": records}, settings, Terms())
    attempts = [
        Attempt(record.document, record.summaries, label.request, candidate, True, drift=0.0)
        for record, label in zip(records, labels["train"], strict=True)
        for candidate, _ in candidates_for(record, SAMPLES, skip=0)
    ]
    size = DOCUMENTS * SAMPLES
    return controls, [attempts[start : start + size] for start in range(0, len(attempts), size)]


def seconds_of(name: str, controls: Controls, batches: list[list[Attempt]]) -> Iterator[float]:
    """Time each batch. The first also loads whatever the term needs."""
    terms = Terms()
    for attempts in batches:
        start = time.perf_counter()
        terms.measure([name], attempts, controls)
        yield time.perf_counter() - start


def main() -> None:
    """Print the slowest first."""
    given = options(__doc__, TERMS).parse_args()
    controls, batches = batches_of(take(read_records(given.data), DOCUMENTS * (given.rounds + 1)))
    found = {}
    for name in given.cases:
        try:
            first, *rest = seconds_of(name, controls, batches)
            found[name] = median(rest), first
        except TetherError as error:
            print(f"Skipped {name}: {error}")
    rows = sorted(([name, *times] for name, times in found.items()), key=lambda row: -row[1])
    print(tabulate(rows, ("term", "s per batch", "first batch"), floatfmt=".4f"))
    print(json.dumps({name: round(times[0], 5) for name, times in found.items()}))


if __name__ == "__main__":
    main()
