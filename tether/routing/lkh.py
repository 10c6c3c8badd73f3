"""Helsgaun's LKH as a sub-solver. It is another program, which the user installs."""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tether.errors import TetherError
from tether.routing.cities import as_path
from tether.routing.tsplib import read_tour

PROGRAM = "LKH"
# It rounds lengths, and multiplies them by 100 in 32 bits.
_SCALE = 100_000


def check_installed() -> None:
    """Say so if it is not on the PATH."""
    if not shutil.which(PROGRAM):
        raise TetherError(f"The solver lkh needs Keld Helsgaun's program {PROGRAM} on your PATH.")


def lkh(points: np.ndarray) -> np.ndarray:
    """Solve each fragment as a tour that must hold the edge between its ends."""
    with TemporaryDirectory() as folder:
        return np.stack([_solve(own, Path(folder)) for own in points])


def _solve(points: np.ndarray, folder: Path) -> np.ndarray:
    size = len(points)
    if size < 4:
        return np.arange(size)
    places = "".join(f"{n} {x:.0f} {y:.0f}\n" for n, (x, y) in enumerate(_SCALE * points, start=1))
    (folder / "path.tsp").write_text(
        f"NAME : path\nTYPE : TSP\nDIMENSION : {size}\nEDGE_WEIGHT_TYPE : EUC_2D\n"
        f"NODE_COORD_SECTION\n{places}FIXED_EDGES_SECTION\n1 {size}\n-1\nEOF\n"
    )
    (folder / "path.par").write_text(
        f"PROBLEM_FILE = path.tsp\nTOUR_FILE = path.tour\nRUNS = 2\nMAX_TRIALS = {size}\n"
    )
    ended = subprocess.run(
        [PROGRAM, "path.par"],
        cwd=folder,
        input="",
        capture_output=True,
        text=True,
        errors="replace",
    )
    if ended.returncode:
        raise TetherError(f"{PROGRAM} failed: {(ended.stderr or ended.stdout).strip()[-300:]}")
    tour = read_tour(folder / "path.tour", np.arange(1, size + 1))
    (folder / "path.tour").unlink()  # It would not write a longer tour over this one.
    return as_path(tour)
