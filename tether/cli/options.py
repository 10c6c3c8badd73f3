"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from tether.errors import TetherError
from tether.summarization.ranges import WordRange, parse_range
from tether.summarization.settings import ColumnSettings


def _range(_: click.Context, __: click.Parameter, value: str | None) -> WordRange | None:
    try:
        return None if value is None else parse_range(value)
    except TetherError as error:
        raise click.BadParameter(str(error)) from error


def words_option(purpose: str) -> Callable[..., Any]:
    """Return the option that takes a range of words."""
    return click.option("--words", metavar="LOW-HIGH", callback=_range, help=purpose)


document_option = click.option("--document", metavar="COLUMN", help="The documents' column.")
id_option = click.option("--id", metavar="COLUMN", help="The ids' column.")


def mention_options(command: Callable[..., Any]) -> Any:
    """Add the options that say what every summary must mention, and must not."""
    phrases = click.option(
        "--mention", metavar="TEXT", multiple=True, help="Every summary has this. Repeat for more."
    )
    column = click.option(
        "--mention-column", metavar="COLUMN", help="The column with each row's own phrases."
    )
    numbers = click.option(
        "--no-new-numbers", is_flag=True, help="No summary has a number that its document lacks."
    )
    return phrases(column(numbers(command)))


def summary_options(command: Callable[..., Any]) -> Any:
    """Add the options that say where the reference summaries are."""
    lists = click.option(
        "--summary-lists",
        type=click.Choice(["sentences", "references"]),
        help="Whether a list in a cell is one summary's sentences, or several references.",
    )
    columns = click.option(
        "--summary", metavar="COLUMN", multiple=True, help="The summaries' column. Repeat for more."
    )
    return columns(lists(command))


def column_settings(summary: tuple[str, ...] = (), **others: Any) -> ColumnSettings:
    """Turn those options into the settings that params.yaml would give."""
    return ColumnSettings(
        summary=summary[0] if len(summary) == 1 else list(summary) or None, **others
    )
