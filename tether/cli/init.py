"""`tether init`."""

__lazy_modules__ = [
    "tether.summarization.data.reading",
    "tether.summarization.data.sources",
    "tether.summarization.data.survey",
    "tether.tables.arrow",
]

import shlex
import shutil
from pathlib import Path
from typing import Any

import click

from tether.cli.options import (
    column_settings,
    document_option,
    id_option,
    mention_options,
    summary_options,
    words_option,
)
from tether.errors import TetherError
from tether.project import FURTHER_PRESETS, PRESETS, create_project, further_task
from tether.summarization.data.reading import check_splits, read_corpus
from tether.summarization.data.sources import partner_of
from tether.summarization.data.survey import Survey
from tether.summarization.mentions import checked_mentions
from tether.summarization.ranges import WordRange, tokens_for
from tether.summarization.settings import FETCHED, MAX_SUMMARY_TOKENS, SplitSettings, WindowSettings
from tether.tables.arrow import HUB


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--preset",
    type=click.Choice([*PRESETS, *FURTHER_PRESETS]),
    default="default",
    show_default=True,
)
@click.option("--data", metavar="PATH", help="Your corpus: a file, a folder or hf://OWNER/NAME.")
@words_option("The spec: the length that every summary must have.")
@mention_options
@document_option
@summary_options
@id_option
def init(
    folder: Path,
    preset: str,
    data: str | None,
    words: WordRange | None,
    mention: tuple[str, ...],
    mention_column: str | None,
    no_new_numbers: bool,
    **options: Any,
) -> None:
    """Write a project that is ready to run. Nothing is ever overwritten."""
    task = further_task(preset)
    if task and any([data, words, mention, mention_column, no_new_numbers, *options.values()]):
        raise click.UsageError(f"The other options are for summarization, not for {preset}.")
    if mention and mention_column:
        raise click.UsageError("A spec takes --mention or --mention-column, not both.")
    columns = column_settings(**options)
    changes: dict[str, dict[str, Any]] = {"data": columns.model_dump(exclude_none=True)}
    files = []
    if data and data.startswith(HUB):
        changes["data"] |= {"hub": data, "path": FETCHED}
    elif data:
        corpus = read_corpus(data, columns, SplitSettings(), mention_column)
        click.echo(Survey.of(corpus, corpus.splits).outline)
        try:
            check_splits(corpus, data)
        except TetherError as error:
            click.echo(f"Warning: {error}", err=True)
        changes["data"]["hub"] = None
        files = [file for file in (Path(data), partner_of(Path(data))) if file]
    spec = {
        "words": words and list(words),
        "mention": mention_column or checked_mentions(mention) or None,
        "no_new_numbers": no_new_numbers or None,
    }
    if any(spec.values()):
        changes["spec"] = spec
    if words and (tokens := tokens_for(words)) > WindowSettings().max_summary_tokens:
        changes["model"] = {"max_summary_tokens": min(tokens, MAX_SUMMARY_TOKENS)}
    create_project(folder, preset, changes, files)

    params = f"pipelines/{task}/params.yaml" if task else "params.yaml"
    click.echo(f"The project is in {folder}. Its settings are in {params}. To run it:\n")
    if folder.resolve() != Path.cwd():
        click.echo(f"  cd {shlex.quote(str(folder))}")
    pipeline = f"pipelines/{task}/dvc.yaml" if task else ""
    click.echo(f"  dvc repro {pipeline}       # or: snakemake --cores 8 {task or 'eval'}_all")
    if not (shutil.which("dvc") or shutil.which("snakemake")):
        click.echo("\nNeither runner is on your PATH. Tether's extra [pipeline] installs both.")
