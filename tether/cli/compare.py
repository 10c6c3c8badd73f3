"""`tether compare`."""

__lazy_modules__ = [
    "tabulate",
    "tether.report.standings",
    "tether.revisions",
    "tether.summarization.comparison",
    "tether.summarization.requests",
]

import json
import textwrap
from collections.abc import Iterator
from math import isnan
from pathlib import Path
from typing import Any

import click
from tabulate import tabulate

from tether.errors import TetherError
from tether.report.standings import mark_of, show_p
from tether.revisions import Revision
from tether.summarization.comparison import AFTER, BEFORE, Change, Comparison, Side
from tether.summarization.requests import describe_request

WIDTH = 100


@click.command()
@click.argument("before", metavar="REV")
@click.argument("after", metavar="[REV]", required=False)
@click.option("--variant", help="Compare this variant of the sweep, not the main run.")
@click.option(
    "--samples",
    type=click.IntRange(0),
    default=3,
    show_default=True,
    help="How many of the summaries that changed most to show.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the settings and the tests as JSON.")
def compare(
    before: str, after: str | None, variant: str | None, samples: int, as_json: bool
) -> None:
    """Show what changed between two commits, or a commit and the working tree.

    A REV is anything that git takes for a commit, or an experiment of `dvc exp show`.
    """
    here = Path.cwd()
    if not (folder := next((f for f in [here, *here.parents] if (f / "dvc.yaml").exists()), None)):
        raise TetherError("Run this in a project: no folder from here up has a dvc.yaml.")
    revisions = (
        Revision.find(folder, before),
        Revision.find(folder, after) if after else Revision(folder),
    )
    comparison = Comparison(*(Side.read(revision, variant) for revision in revisions))
    for side in (comparison.before, comparison.after):
        if keys := side.unscored_changes:
            stale = f"the scores of {side.revision.name} are older than its {', '.join(keys)}"
            click.echo(f"Warning: {stale}. Run the pipeline.", err=True)
    if as_json:
        click.echo(json.dumps(_figures(comparison), indent=2, ensure_ascii=False))
        return
    click.echo(f"From {revisions[0].name} to {revisions[1].name}")
    for part in (*_settings(comparison), *_scores(comparison), *_summaries(comparison, samples)):
        click.echo(f"\n{part}")


def _settings(comparison: Comparison) -> Iterator[str]:
    rows = [
        [key, *("-" if v is None else json.dumps(v, ensure_ascii=False) for v in values)]
        for key, values in comparison.settings.items()
    ]
    headers = ["setting", "before", "after"]
    yield tabulate(rows, headers, disable_numparse=True) if rows else "No setting changed."


def _scores(comparison: Comparison) -> Iterator[str]:
    standings = comparison.standings
    for run in comparison.changed:
        rows = [
            [
                measure.name,
                *(
                    measure.show(standings.means[(*run, s), measure.name].mean)
                    for s in (BEFORE, AFTER)
                ),
                measure.show(test.mean, "+"),
                measure.interval(test),
                show_p(test.p),
                mark_of(test, measure).replace("✓", "better").replace("✗", "worse"),
            ]
            for measure in standings.measures
            if (test := standings.tests.get(((*run, AFTER), measure.name)))
        ]
        headers = [", ".join(run), BEFORE, AFTER, "change", "95% interval", "p", ""]
        yield tabulate(rows, headers, disable_numparse=True, colalign=["left", *["right"] * 5])
    if unpaired := [" ".join(run) for run in comparison.unpaired]:
        yield f"Only one side has {', '.join(unpaired)}."
    if not comparison.changed:
        yield f"No {'other ' * bool(unpaired)}score changed."
        return
    same = [
        " ".join(run).removesuffix(" none")
        for run in comparison.pairs
        if run not in comparison.changed
    ]
    note = f"Intervals are over documents. p is corrected for these {len(standings.tests)} tests."
    if all(entrant.seeds == 1 for entrant in standings.entrants):
        note += " With one seed, it leaves out the luck of training."
    yield textwrap.fill(note + (f" Unchanged: {', '.join(same)}." if same else ""), WIDTH)


def _summaries(comparison: Comparison, count: int) -> Iterator[str]:
    """Show those of the last system to change, under its first decoder."""
    runs = [run for run in comparison.changed if comparison.pairs[run][0].entries[0].summaries]
    run = next((run for run in runs if run[0] == runs[-1][0]), None)
    if not (run and (changes := comparison.largest_changes(run, count))):
        return
    yield f"The summaries that changed most, of {', '.join(run)}:"
    yield from map(_change, changes)
    if not all(changes[0].answers):
        yield "Some of the text is not in DVC's cache. Try `dvc fetch --all-commits`."


def _change(change: Change) -> str:
    known = change.answers[0] or change.answers[1]
    lines = [change.scores[0].id + (f" ({describe_request(known.request)})" if known else "")]
    for side, scores, answer in zip(
        ("before", "after"), change.scores, change.answers, strict=True
    ):
        verdict = "as asked" if scores.metrics["satisfied"] else "not as asked"
        rouge = 100 * (scores.metrics["rouge1"] or 0)
        lines.append(f"  {side}: ROUGE-1 {rouge:.1f}, {scores.words} words, {verdict}")
        if answer:
            lines += textwrap.wrap(
                answer.summary, WIDTH, initial_indent="    ", subsequent_indent="    "
            )
    # A document's control characters must not steer the terminal.
    return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)


def _figures(comparison: Comparison) -> dict[str, Any]:
    standings, scores = comparison.standings, dict[str, Any]()
    scales = {measure.name: measure.scale for measure in standings.measures}
    for (label, name), test in standings.tests.items():
        old, new = (standings.means[key, name].mean for key in ((*label[:2], BEFORE), label))
        found = {
            "before": old,
            "after": new,
            "change": test.mean,
            "low": test.low,
            "high": test.high,
        }
        scaled = {
            key: None if isnan(value) else round(scales[name] * value, 6)
            for key, value in found.items()
        }
        scores.setdefault(label[0], {}).setdefault(label[1], {})[name] = scaled | {"p": test.p}
    return {"settings": comparison.settings, "scores": scores}
