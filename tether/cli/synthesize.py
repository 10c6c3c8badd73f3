"""`tether synthesize`."""

__lazy_modules__ = [
    "tether.programs.examples",
    "tether.programs.synthesis",
    "tether.programs.tally",
    "tqdm",
]

import sys
from pathlib import Path

import click
from tqdm import tqdm

from tether.cli.pipes import as_file
from tether.programs.examples import checked_cases, read_examples
from tether.programs.presets import METHODS, USUAL_LENGTH, USUAL_PRESET
from tether.programs.synthesis import find_program, settings_of
from tether.programs.tally import Tally


@click.command()
@click.argument("examples")
@click.option(
    "--preset",
    default=USUAL_PRESET,
    show_default=True,
    help=f"A method ({', '.join(METHODS)}) and the most programs to try.",
)
@click.option("--length", default=USUAL_LENGTH, show_default=True, help="Of the programs tried.")
@click.option("--base", type=click.IntRange(2, 256), default=256, help="Cells wrap at this.")
@click.option("--workers", type=int, help="Cores for a neural method.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0)
def synthesize(examples: str, preset: str, base: int, seed: int, **changes: int | None) -> None:
    """Find a BF program that turns each input into its output.

    EXAMPLES is JSON such as [{"input": [1, 2], "output": [2, 1]}, ...], with lists or strings.
    The program is the last line, and all of standard output.
    """
    settings = settings_of(preset, **{k: v for k, v in changes.items() if v is not None})
    with as_file(examples) as file:
        cases = checked_cases(read_examples(Path(file)), base)
    click.echo(
        f"Trying up to {settings.budget:,} programs with {settings.preset}. A first run takes some "
        "seconds to compile.",
        err=True,
    )
    seconds = 0.1 if sys.stderr.isatty() else 5
    with tqdm(total=settings.budget, unit=" programs", unit_scale=True, mininterval=seconds) as bar:

        def show(tally: Tally) -> None:
            bar.set_postfix_str(f"best reward {tally.best.reward:.3f}", refresh=False)
            bar.update(tally.executed - bar.n)

        program = find_program(cases, base, settings, seed, show)
    click.echo(
        f"This program of {len(program)} characters gets every example right. Nothing shows that "
        "it is right on other inputs.",
        err=True,
    )
    click.echo(program)
