"""Where models run."""

import os

import joblib
import torch

from tether.errors import TetherError


def prepare_device(precision: str = "auto") -> torch.device:
    """Return the GPU if there is one, else the CPU, with no more threads than there are cores.

    int8 is for the CPU alone.
    """
    # `snakemake --cores 8` asks for eight threads even on two cores.
    cores = joblib.cpu_count(only_physical_cores=True)
    torch.set_num_threads(min(torch.get_num_threads(), cores))
    return torch.device("cuda" if precision != "int8" and torch.cuda.is_available() else "cpu")


def drop_interval() -> int:
    """Return after how many tokens a decoder looks for finished rows, which waits for a GPU."""
    stated = os.environ.get("TETHER_DROP_EVERY", "1")
    if not (stated.isdecimal() and int(stated)):
        raise TetherError(f"TETHER_DROP_EVERY must be a whole number from 1, not {stated!r}.")
    return int(stated)
