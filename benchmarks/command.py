"""What the command lines of all benchmarks share: their options, and the table that they print."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Collection, Mapping
from statistics import median

from tabulate import tabulate

from benchmarks.race import OURS, Result
from tether.errors import TetherError

HEADERS = ("case", "peer", "peer s", "ours s", "ratio", "range", "peer GB", "ours GB", "note")
# Each runner's result, and a note for the row of any peer.
Outcome = tuple[Mapping[str, Result], Mapping[str, str]]


def options(
    description: str | None, cases: Collection[str], model: str = "", reads_corpus: bool = True
) -> ArgumentParser:
    """Return a parser with the common options. `model` is the default one, if any is used."""
    parser = ArgumentParser(description=description)
    parser.add_argument("--cases", nargs="+", choices=cases, default=list(cases))
    if reads_corpus:
        parser.add_argument(
            "--data", help="pairs in any form that `tether data` reads; else ACLSum"
        )
    parser.add_argument("--rounds", type=positive, default=3)
    if model:
        parser.add_argument("--model", default=model)
        parser.add_argument("--random-weights", action="store_true", help="download no model")
    return parser


def positive(text: str) -> int:
    """Read a count."""
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def run_cases(parser: ArgumentParser, run: Callable[[str, Namespace], Outcome]) -> None:
    """Print a table, then the median ratios as JSON. A case's further peers are `case/peer`."""
    given, rows, summary = parser.parse_args(), [], {}
    for case in given.cases:
        print(f"Running {case}.", file=sys.stderr)
        try:
            results, notes = run(case, given)
        except (TetherError, OSError) as error:
            sys.exit(f"Error: {error}")
        ours = results[OURS]
        for place, name in enumerate(name for name in results if name != OURS):
            peer = results[name]
            ratios = [a / b for a, b in zip(peer.seconds, ours.seconds, strict=True)]
            summary[f"{case}/{name}" if place else case] = ratio = round(median(ratios), 2)
            times = (f"{median(side.seconds):.3g}" for side in (peer, ours))
            memory = (f"{side.peak_bytes / 1e9:.1f}" for side in (peer, ours))
            spread = f"{min(ratios):.2f}-{max(ratios):.2f}"
            rows.append([case, name, *times, f"{ratio:.2f}", spread, *memory, notes.get(name)])
    print(tabulate(rows, HEADERS, disable_numparse=True))
    print(json.dumps(summary))
