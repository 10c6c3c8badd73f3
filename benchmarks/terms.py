"""Every term on one RL batch: python -m benchmarks.terms. There is no peer, so it gives seconds."""

import json
import sys
from collections.abc import Iterator
from functools import partial
from statistics import median

from tabulate import tabulate

from benchmarks.command import options
from benchmarks.metrics import candidates_for
from benchmarks.race import race
from benchmarks.workloads import read_records, take
from tether.errors import TetherError
from tether.summarization.control_settings import ControlSettings
from tether.summarization.controls import Controls
from tether.summarization.copying import MEASURES
from tether.summarization.corpus import Record
from tether.summarization.labels import label_corpus
from tether.summarization.terms.catalogue import TERMS
from tether.summarization.terms.lookup import Terms
from tether.summarization.terms.term import Attempt

DOCUMENTS, SAMPLES = 8, 4
# These need options that only a user can give.
_NEED_OPTIONS = ("banned_words", "style_classifier", "corruption_classifier")
CONTROLS = ("length_bin", "keywords", *MEASURES)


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


def measure(
    name: str, controls: Controls, batches: list[list[Attempt]], rounds: Iterator[int]
) -> None:
    """Measure a new batch in each round."""
    terms = Terms()
    for number in rounds:
        terms.measure([name], batches[number - 1], controls)


def main() -> None:
    """Print the slowest first. Each term has a process of its own, so they share no caches."""
    names = [name for name in TERMS if name not in _NEED_OPTIONS]
    given, found = options(__doc__, names).parse_args(), {}
    try:
        records = take(read_records(given.data), DOCUMENTS * (given.rounds + 1))
        controls, batches = batches_of(records)
        for name in given.cases:
            runner = partial(measure, name, controls, batches)
            found[name] = round(median(race({name: runner}, given.rounds)[name].seconds), 5)
    except (TetherError, OSError) as error:
        sys.exit(f"Error: {error}")
    print(tabulate(sorted(found.items(), key=lambda row: -row[1]), ("term", "s per batch")))
    print(json.dumps(found))


if __name__ == "__main__":
    main()
