"""`tether route`."""

__lazy_modules__ = [
    "numpy",
    "tether.routing.drawing",
    "tether.routing.environment",
    "tether.routing.lookup",
    "tether.routing.model",
    "tether.routing.problem",
    "tether.routing.reading",
    "tether.routing.route",
    "tether.routing.search.roads",
    "tether.routing.tsplib",
    "tether.runtime",
    "tqdm",
]

from pathlib import Path
from statistics import fmean
from typing import Any, get_args

import click
import numpy as np
from tqdm import tqdm

from tether.cli.pipes import as_file
from tether.errors import TetherError
from tether.files import replacing
from tether.rl.interrupts import Interrupts
from tether.routing.drawing import picture
from tether.routing.environment import random_cities
from tether.routing.lookup import solver_named
from tether.routing.model import Router
from tether.routing.problem import Problem
from tether.routing.reading import read_problems
from tether.routing.route import Builder, growing, route
from tether.routing.search.roads import greedy_tour
from tether.routing.settings import FragmentSettings, SolverName
from tether.routing.tsplib import read_tour, tour_text
from tether.runtime import prepare_device

PICTURES = (".png", ".svg", ".pdf")
_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("route")
@click.argument("file")
@click.option("-o", "--output", type=_FILE, metavar="OUT.tour", help="Write a TSPLIB tour.")
@click.option(
    "--seconds", type=click.FloatRange(0), help="Search for so long, or with 0 not at all."
)
@click.option("--model", type=click.Path(path_type=Path), help="Build the first tour with this.")
@click.option("--solver", type=click.Choice(get_args(SolverName)), help="Or with this sub-solver.")
@click.option("--start", type=_FILE, metavar="IN.tour", help="Or start from this tour.")
@click.option("--draw", type=_FILE, metavar="PICTURE", help=f"Draw it, as {', '.join(PICTURES)}.")
@click.option("--instance", type=click.IntRange(1), help="Only this line of a test set, from 1.")
@click.option("--seed", type=click.IntRange(0), default=0)
def route_command(
    file: str,
    output: Path | None,
    seconds: float | None,
    start: Path | None,
    draw: Path | None,
    instance: int | None,
    seed: int,
    **building: Any,
) -> None:
    """Find a short round trip through the cities of FILE, and print its length.

    FILE is TSPLIB, a table with x and y or with latitude and longitude, or a test set with an
    instance on each line. Ctrl-C ends the search, and keeps its tour.
    """
    if start and any(building.values()):
        raise click.UsageError("--start takes the place of --model and --solver.")
    if draw and draw.suffix.lower() not in PICTURES:
        raise click.UsageError(f"--draw writes {', '.join(PICTURES)} files.")
    _check_targets([path for path in (output, draw) if path], Path(file))
    with as_file(file) as name:
        problems = read_problems(Path(name))
    if instance and instance > len(problems):
        raise TetherError(f"There is no instance {instance}, as {file} has {len(problems)}.")
    problems = problems[instance - 1 : instance] if instance else problems
    if len(problems) > 1 and (start or draw):
        raise TetherError(f"{file} has {len(problems)} instances. Name one with --instance.")
    interrupts, tours, lengths = Interrupts(), [], []
    first = read_tour(start, problems[0].ids) if start else _builder(interrupts, seed, **building)
    if len(problems) > 1:
        click.echo(f"{len(problems):,} instances of {len(problems[0].ids):,} cities.", err=True)

    with interrupts.caught():
        for problem in problems:
            tours.append(_solved(problem, seconds, seed, first, interrupts))
            lengths.append(problem.cities.length(tours[-1]))
            click.echo(_verdict(problem, lengths[-1]))
            if interrupts.are_pending:
                click.echo(f"Stopped early, with {len(tours)} of {len(problems)} tours.", err=True)
                break
        summary = f"{'Mean length' if len(tours) > 1 else 'Length'} {_shown(lengths)}"
        if len(tours) > 1:
            click.echo(summary)
        if output:
            text = tour_text(output.name, [problems[0].ids[tour] for tour in tours], summary)
            with replacing(output.resolve()) as draft:
                draft.write_text(text, encoding="utf-8", errors="replace")
        if draw:
            title = f"{Path(file).name}: {summary}"
            picture(problems[0].cities.flat, tours[0], title).savefig(draw)


def _check_targets(paths: list[Path], source: Path) -> None:
    """Refuse now what would fail after the search, or destroy another file."""
    for number, path in enumerate(paths):
        if not path.resolve().parent.is_dir():
            raise TetherError(f"Cannot write {path}, as there is no folder {path.parent}.")
        if str(path) == "-" or (path.exists() and not path.is_file()):
            raise TetherError(f"Cannot write {path}, which is no plain file.")
        if path.resolve() in [other.resolve() for other in (source, *paths[:number])]:
            raise TetherError(
                f"{path} is the input, or is named twice. Name another file to write."
            )


def _builder(
    interrupts: Interrupts, seed: int, model: Path | None, solver: SolverName | None
) -> "Builder":
    if model:
        router = Router.load(model).to(prepare_device())
        solve = solver_named(solver or "learned", router)
        grow = growing(router.policy.choose, solve, router.design.fragment)
    elif solver:
        chooser = random_cities(np.random.default_rng(seed))
        grow = growing(chooser, solver_named(solver), FragmentSettings())
    else:
        return greedy_tour

    def build(cities: Any) -> "np.ndarray":
        with interrupts.at_once():  # Half a tour is not worth the wait.
            return grow(cities)

    return build


def _solved(
    problem: "Problem",
    seconds: float | None,
    seed: int,
    start: "Builder | np.ndarray",
    interrupts: Interrupts,
) -> "np.ndarray":
    title = f"{len(problem.ids):,} cities"
    with tqdm(desc=title, unit=" kicks", unit_scale=True, leave=False, disable=None) as bar:

        def show(kicks: int, length: float) -> bool:
            bar.set_postfix_str(f"length {length:.7g}", refresh=False)
            bar.update(kicks - bar.n)
            return interrupts.are_pending

        return route(problem.cities, seconds, seed, start=start, watch=show)


def _verdict(problem: "Problem", length: float) -> str:
    known = problem.known_tour is not None and problem.cities.length(problem.known_tour)
    gap = f" ({length / known - 1:+z.2%} on the file's tour)" if known else ""
    return f"Length {_shown([length])}{gap}"


def _shown(lengths: list[float]) -> str:
    is_whole = len(lengths) == 1 and isinstance(lengths[0], int)
    return str(lengths[0]) if is_whole else f"{fmean(lengths):.10g}"
