"""`tether data`."""

__lazy_modules__ = [
    "tabulate",
    "tether.summarization.data.reading",
    "tether.summarization.data.survey",
    "tether.summarization.tokens",
    "tether.summarization.windows",
]

import sys
from collections.abc import Sequence
from typing import Any

import click
from tabulate import tabulate

from tether.cli.options import column_settings, document_option, id_option, summary_options
from tether.cli.pipes import as_file
from tether.errors import TetherError
from tether.summarization.corpus import SPLITS, Record
from tether.summarization.data.reading import read_corpus
from tether.summarization.data.survey import HEADERS, LENGTHS_NOTE, Survey
from tether.summarization.settings import MAX_DOCUMENT_TOKENS, SplitSettings, WindowSettings
from tether.summarization.tokens import tokenize
from tether.summarization.windows import Windows, load_bare_tokenizer

SKIPPED_SHOWN = 20


@click.command()
@click.argument("path")
@click.option("--jsonl", is_flag=True, help="Print the records as read: id, document, summaries.")
@click.option("--split", type=click.Choice(SPLITS), help="Print only those of one split.")
@click.option("--model", default="google-t5/t5-small", show_default=True, help="Whose tokenizer.")
@click.option(
    "--window",
    type=click.IntRange(16, MAX_DOCUMENT_TOKENS),
    default=WindowSettings().max_document_tokens,
    show_default=True,
    help="The tokens of a document that the model reads.",
)
@document_option
@summary_options
@id_option
def data(
    path: str, jsonl: bool, split: str | None, model: str, window: int, **options: Any
) -> None:
    """Show what training would make of a corpus.

    PATH is a file, a folder or hf://OWNER/NAME[:CONFIG].
    """
    with as_file(path) as file:
        corpus = read_corpus(file, column_settings(**options), SplitSettings())
    if jsonl or split:
        records = corpus.splits[split] if split else corpus.records
        sys.stdout.writelines(record.model_dump_json() + "\n" for record in records)
        for place, reason in corpus.unread + corpus.skipped:
            click.echo(f"Left out of training: {place}: {reason}", err=True)
        return

    survey = Survey.of(corpus, corpus.splits)
    click.echo(f"{survey.outline}\n")
    alignment = ["left"] * 2 + ["right"] * (len(HEADERS) - 2)
    click.echo(tabulate(survey.rows, HEADERS, disable_numparse=True, colalign=alignment))
    click.echo(f"\n{LENGTHS_NOTE}\n")
    if left_out := survey.left_out(SKIPPED_SHOWN):
        click.echo("\n  ".join(["Left out (--jsonl lists it all):", *left_out]) + "\n")
    _show_losses(corpus.records, model, window)


def _show_losses(records: Sequence[Record], model: str, window: int) -> None:
    # Which sentences are selected hardly changes how many tokens are.
    settings = WindowSettings(max_document_tokens=window, long_documents="head")
    try:
        windows = Windows(load_bare_tokenizer(model), settings)
    except TetherError as error:
        click.echo(f"What the model's window cuts is not known. {error}")
        return
    click.echo(f"{model} reads {window} tokens and writes {settings.max_summary_tokens}.")
    for name, losses in tokenize(records, windows).items():
        click.echo(f"  {name}: {losses.describe()}.")
        if problem := losses.alphabet_problem(model, f"the {name}"):
            click.echo(f"  Training would be refused: {problem}.")
