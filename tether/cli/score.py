"""`tether score`."""

__lazy_modules__ = ["tether.summarization.data.pairing", "tether.summarization.metrics"]

import json
from contextlib import ExitStack
from typing import Any

import click

from tether.cli.options import column_settings, id_option, summary_options
from tether.cli.pipes import as_file
from tether.summarization.data.pairing import read_pairs
from tether.summarization.metrics import means
from tether.summarization.settings import ScoreSettings


@click.command()
@click.argument("candidates")
@click.argument("references", nargs=-1, required=True)
@click.option("--metrics", default="rouge", show_default=True, help="Of rouge,bertscore.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option("--bertscore-model", default=ScoreSettings().bertscore_model, show_default=True)
@click.option("--language", default=ScoreSettings().language, help="That of BERTScore's baseline.")
@click.option("--candidate", metavar="COLUMN", help="The candidates' column.")
@summary_options
@id_option
def score(
    candidates: str,
    references: tuple[str, ...],
    metrics: str,
    as_json: bool,
    bertscore_model: str,
    language: str,
    candidate: str | None,
    **options: Any,
) -> None:
    """Score any system's summaries, on 0 to 100.

    Each file has a summary per line, or is in any format that `tether data` reads. With several
    references, a candidate gets its best score.
    """
    with ExitStack() as stack:
        first, *rest = (stack.enter_context(as_file(path)) for path in (candidates, *references))
        pairs = read_pairs(first, rest, candidate, column_settings(**options))
    for side, names in pairs.columns.items():
        click.echo(f"The {side} are from {', '.join(map(repr, filter(None, names)))}.", err=True)
    scores = means.score(pairs.candidates, pairs.references, metrics, bertscore_model, language)
    if as_json:
        click.echo(json.dumps({**scores, "signature": scores.signature}))
        return
    for name, value in scores.items():
        click.echo(f"{name:<10}{value:>7.2f}")
    click.echo(f"\nMeans over {len(pairs.candidates):,} candidates.")
    for name, signature in scores.signature.items():
        click.echo(f"Signature of {name}: {signature}")
