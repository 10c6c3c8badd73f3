"""`tether summarize`."""

__lazy_modules__ = ["tether.summarization.data.orders", "tether.summarization.summarizer", "tqdm"]

import sys
from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256
from itertools import batched, islice
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from tether.cli.bookmark import Bookmark, refuse_to_overwrite
from tether.cli.options import document_option, id_option, mention_options, words_option
from tether.cli.output import choose_format, render
from tether.cli.pipes import as_file, name_of
from tether.errors import TetherError
from tether.summarization.data.orders import Order, Orders
from tether.summarization.mentions import checked_mentions
from tether.summarization.ranges import WordRange
from tether.summarization.settings import MAX_BEAM_SIZE, MAX_SUMMARY_TOKENS, PRECISIONS
from tether.summarization.summarizer import DOCUMENTS_PER_CHUNK, Summarizer
from tether.version import exact_version


def _bins(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, int]:
    try:
        return {name.strip(): int(index) for name, index in (v.split("=") for v in values)}
    except ValueError as error:
        raise click.BadParameter("Write a name and a number, such as density=2.") from error


@click.command()
@click.argument("model")
@click.argument("path", default="-")
@words_option("Every summary has this many words, and ends naturally.")
@click.option("--words-column", metavar="COLUMN", help="The column with each row's own range.")
@mention_options
@click.option(
    "--bin",
    "bins",
    metavar="NAME=N",
    multiple=True,
    callback=_bins,
    help="A bin of a control that the model was trained with, such as density=2.",
)
@click.option("--lines", is_flag=True, help="Each line of plain text is a document of its own.")
@click.option("--jsonl", "form", flag_value="jsonl", help="Write JSON Lines of id and summary.")
@click.option("--csv", "form", flag_value="csv", help="Write CSV.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A new file to write, in the format of its ending, or an unfinished one to go on with.",
)
@click.option("--beam-size", type=click.IntRange(1, MAX_BEAM_SIZE), default=5, show_default=True)
@click.option("--max-tokens", type=click.IntRange(1, MAX_SUMMARY_TOKENS), help="Cap on a summary.")
@click.option("--block-ngrams", metavar="N", type=int, help="Never repeat N tokens.")
@click.option("--length-penalty", type=float, help="Higher values favour longer summaries.")
@click.option("--coverage-penalty", type=float, help="Weight against attending to a place twice.")
@click.option(
    "--precision",
    type=click.Choice(PRECISIONS, case_sensitive=False),
    default="auto",
    help="bf16 and int8 are faster on a CPU with instructions for them, and change some words.",
)
@document_option
@id_option
def summarize(
    model: str,
    path: str,
    words: WordRange | None,
    words_column: str | None,
    mention: tuple[str, ...],
    mention_column: str | None,
    no_new_numbers: bool,
    bins: dict[str, int],
    lines: bool,
    form: str | None,
    output: Path | None,
    precision: str,
    document: str | None,
    id: str | None,  # noqa: A002 - the option's name
    **search: Any,
) -> None:
    """Summarize documents, in their order.

    MODEL is a folder such as results/models/rl, or a summarizer on the Hugging Face hub. PATH is
    in any format that `tether data` reads, or plain text. Without it, standard input is read.
    """
    refuse_to_overwrite(output)
    form, phrases = choose_format(output, form), checked_mentions(mention)
    with as_file(path) as file:
        orders = Orders(file, document, id, words, words_column, lines, mention_column)
        # A broken row stops the command now, not after hours of work.
        count = sum(1 for _ in orders)

        def request(order: Order) -> tuple[str, dict[str, Any]]:
            asked = (phrases or None) if order.mention is None else phrases + order.mention
            wishes = {
                "words": order.words,
                "mention": asked,
                "no_new_numbers": no_new_numbers or None,
            }
            return order.document, bins | wishes

        summarizer = Summarizer.load(model, precision)
        orders = replace(orders, usual_mention_column=summarizer.mention_column)
        stated = {name: value for name, value in search.items() if value is not None}
        bookmark = Bookmark(output, _key(orders, model, output) if output else "")
        with bookmark.held():
            if done := bookmark.place.rows:
                click.echo(f"Resuming {output} after {done:,} of {count:,} documents.", err=True)
            with tqdm(total=count, initial=done, unit="document", leave=False, disable=None) as bar:
                for chunk in batched(islice(orders, done, None), DOCUMENTS_PER_CHUNK):
                    found = summarizer.stream(map(request, chunk), **stated)
                    pairs = list(zip(chunk, found, strict=True))
                    rows = ((order.id, answer) for order, answer in pairs)
                    failed = [(order, answer.problem) for order, answer in pairs if answer.problem]
                    text = render(rows, form, not bookmark.place.rows, bool(output))
                    bookmark.add(text, len(chunk), len(failed))
                    bar.update(len(chunk))
                    for order, problem in failed:
                        place = order.place.replace(file, name_of(path), 1)
                        tqdm.write(f"{place}: no summary for {order.id!r}: {problem}.", sys.stderr)
    if failures := bookmark.place.failures:
        raise TetherError(f"{failures:,} of {count:,} documents have no summary.")


def _key(orders: Iterable[Order], model: str, output: Path) -> str:
    """Hash the documents with the options, the model's files and the library."""
    own = (f for f in sorted(Path(model).glob("*")) if f.is_file() and f.name != output.name)
    files = {file.name: file.stat().st_mtime_ns for file in own}
    options = sorted(click.get_current_context().params.items())
    digest = sha256(repr([options, files, exact_version()]).encode())
    for order in orders:
        digest.update(repr([order.id, order.document, order.words, order.mention]).encode())
    return digest.hexdigest()
