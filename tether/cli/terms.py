"""`tether terms`."""

__lazy_modules__ = [
    "tabulate",
    "tether.summarization.terms.catalogue",
    "tether.summarization.terms.lookup",
]

import click
from tabulate import tabulate

from tether.summarization.terms.catalogue import TERMS
from tether.summarization.terms.lookup import option_parameters


@click.command()
def terms() -> None:
    """List the rewards and costs.

    Any of them, or your own MODULE:FUNCTION, goes in rl.reward or rl.constraints of params.yaml.
    """
    rows = []
    for name, term in TERMS.items():
        options = [
            option.name + "*" * (option.default is option.empty)
            for option in option_parameters(term)
            if option.name not in term.options
        ]
        span = f"{term.lowest:g} to {term.highest:g}"
        rows.append([name, term.description, span, ", ".join(options) or "-"])
    click.echo(
        tabulate(rows, ["term", "meaning", "range", "options"], maxcolwidths=[26, 38, 11, 19])
    )
    click.echo(
        "\nYour own: MODULE:FUNCTION. Options go in rl.terms; * marks those with no default."
    )
