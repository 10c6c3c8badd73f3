"""The command group, which shows errors and warnings plainly."""

import io
import logging
import os
import sys
import warnings
from typing import Any

import click

from tether.cli.compare import compare
from tether.cli.data import data
from tether.cli.init import init
from tether.cli.route import route_command
from tether.cli.score import score
from tether.cli.summarize import summarize
from tether.cli.synthesize import synthesize
from tether.cli.terms import terms
from tether.errors import TetherError
from tether.startup import relax_garbage_collection
from tether.version import exact_version


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        relax_garbage_collection()
        logging.basicConfig(format="%(message)s")
        warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="replace")
        if not sys.stderr.isatty():
            os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this, as in `tether data --jsonl | head`.
        except (TetherError, OSError) as error:
            raise click.ClickException(str(error)) from error


def _show_version(context: click.Context, _: click.Parameter, is_asked: bool) -> None:
    if is_asked:
        click.echo(exact_version())
        context.exit()


@click.group(
    cls=_Commands,
    commands=[init, data, summarize, score, compare, terms, synthesize, route_command],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option(
    "--version", is_flag=True, expose_value=False, callback=_show_version, help="Show the version."
)
def main() -> None:
    """Train summarizers that keep to your limits, and use them. Or find programs and tours."""
