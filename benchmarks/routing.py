"""The whole command `tether route`, against OR-Tools for as many seconds. Cities are shuffled.

The last line has OR-Tools' time over the time that our search takes to a tour as short.
"""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from tabulate import tabulate

from tether.routing.cities import Cities
from tether.routing.reading import read_problems
from tether.routing.route import compile_search, route
from tether.routing.tsplib import read_tour
from tether.tables.text import read_lines

SIDE = 1_000_000
# Published mean lengths of the best tours in the unit square. They only estimate one instance's.
UNIFORM = {1000: 23.12, 5000: 50.97, 10_000: 71.77}
# Its matrix, as Python's lists, takes 40 bytes for each pair of cities.
LARGEST_FOR_PEER = 15_000
HEADERS = ("case", "cities", "seconds", "GB", "gap, %", "OR-Tools gap, %", "ratio")

# A name, the text of a TSPLIB file, and the length that gaps are over.
Case = tuple[str, str, float]


def _uniform(cities: int) -> Case:
    points = np.random.default_rng(cities).integers(SIDE, size=(cities, 2))
    lines = "".join(f"{n} {x} {y}\n" for n, (x, y) in enumerate(points, start=1))
    best = UNIFORM.get(cities, 0.7124 * cities**0.5)  # The limit for many cities.
    return (
        f"uniform{cities}",
        f"EDGE_WEIGHT_TYPE : EUC_2D\nNODE_COORD_SECTION\n{lines}",
        SIDE * best,
    )


def _tsplib(folder: Path, fewest: int) -> Iterator[Case]:
    for row in csv.DictReader(read_lines(folder / "optima.csv")):
        if int(row["nodes"]) >= fewest:
            lines = list(read_lines(next(folder.glob(f"{row['name']}.tsp*"))))
            places = [line.split()[1:] for line in lines if line.strip()[:1].isdigit()]
            np.random.default_rng(0).shuffle(places)
            header = "".join(line for line in lines if ":" in line)
            body = "".join(f"{n} {x} {y}\n" for n, (x, y) in enumerate(places, start=1))
            yield row["name"], f"{header}NODE_COORD_SECTION\n{body}", float(row["optimum"])


def _command(file: Path, tour: Path) -> tuple[float, float]:
    """Return its seconds and gigabytes."""
    start = time.perf_counter()
    command = [sys.executable, "-m", "tether", "route", str(file), "-o", str(tour)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"Error: tether route failed on {file.name}.")
    return time.perf_counter() - start, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def _peer(cities: Cities, seconds: float) -> float:
    """Return OR-Tools' length, or infinity if it has no tour. It runs in a process of its own."""
    with ProcessPoolExecutor(1) as pool, suppress(BrokenProcessPool):
        return pool.submit(_or_tools, cities, seconds).result()
    return np.inf


def _or_tools(cities: Cities, seconds: float) -> float:
    """Return the length that guided local search reaches. Its matrix is made in free time."""
    from ortools.routing import enums_pb2 as kinds
    from ortools.routing.python import routing

    every = np.arange(len(cities))
    matrix = [cities.lengths(np.full_like(every, a), every).astype(int).tolist() for a in every]
    manager = routing.IndexManager(len(cities), 1, 0)
    model = routing.Model(manager)
    model.set_arc_cost_evaluator_of_all_vehicles(model.register_transit_matrix(matrix))
    del matrix
    settings = routing.default_routing_search_parameters()
    # The best of five first tours, and moves among near cities: far better than its usual recipe.
    settings.first_solution_strategy = kinds.FirstSolutionStrategy.CHRISTOFIDES
    settings.ls_operator_min_neighbors, settings.ls_operator_neighbors_ratio = 10, 10 / len(cities)
    settings.local_search_metaheuristic = kinds.LocalSearchMetaheuristic.GUIDED_LOCAL_SEARCH
    settings.time_limit.FromMilliseconds(round(1000 * seconds))
    signal.setitimer(signal.ITIMER_REAL, 1.5 * seconds)  # Its first tour may ignore the limit.
    found = model.solve_with_parameters(settings)
    signal.setitimer(signal.ITIMER_REAL, 0)
    return found.objective_value() if found else np.inf


def _seconds_to(cities: Cities, length: float, most: float) -> float:
    start = time.perf_counter()
    route(cities, most, watch=lambda _, reached: reached <= length)
    return time.perf_counter() - start


def main() -> None:
    """Print a table, then the ratios as JSON."""
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--tsplib", type=Path, help="a folder of instances, with optima.csv")
    parser.add_argument("--fewest", type=int, default=1000, help="leave out smaller ones of those")
    parser.add_argument("--uniform", type=int, nargs="*", default=list(UNIFORM), metavar="CITIES")
    parser.add_argument("--alone", action="store_true", help="leave out OR-Tools")
    given, rows, ratios = parser.parse_args(), [], {}
    cases = [
        *(_tsplib(given.tsplib, given.fewest) if given.tsplib else ()),
        *map(_uniform, given.uniform),
    ]
    compile_search()
    with TemporaryDirectory() as folder:
        file, tour = Path(folder, "cities.tsp"), Path(folder, "out.tour")
        ours = []
        for name, text, _ in cases:
            print(f"Running {name}.", file=sys.stderr)
            file.write_text(text)
            [problem], (seconds, memory) = read_problems(file), _command(file, tour)
            ours.append(
                (
                    problem.cities,
                    seconds,
                    memory,
                    problem.cities.length(read_tour(tour, problem.ids)),
                )
            )
    for (name, _, best), (cities, seconds, memory, length) in zip(cases, ours, strict=True):
        row = [
            name,
            len(cities),
            f"{seconds:.1f}",
            f"{memory:.2f}",
            f"{100 * (length / best - 1):.2f}",
        ]
        if not given.alone and len(cities) <= LARGEST_FOR_PEER:
            print(f"Running OR-Tools on {name}.", file=sys.stderr)
            theirs = _peer(cities, seconds)
            if theirs < np.inf:
                ratios[name] = round(seconds / _seconds_to(cities, theirs, seconds), 1)
            row += (
                [f"{100 * (theirs / best - 1):.2f}", ratios[name]]
                if name in ratios
                else ["no tour", ""]
            )
        rows.append(row)
    print(tabulate(rows, HEADERS[: max(map(len, rows))], disable_numparse=True))
    print(json.dumps(ratios))


if __name__ == "__main__":
    main()
