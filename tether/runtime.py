"""Where models run."""

import os

import joblib
import torch

from tether.errors import TetherError


def prepare_device(precision: str = "auto", shard: int | None = None) -> torch.device:
    """Return the GPU if there is one, else the CPU, with no more threads than there are cores.

    int8 is for the CPU alone. The shards of a job take the GPUs in turn.
    """
    # `snakemake --cores 8` asks for eight threads even on two cores.
    cores = joblib.cpu_count(only_physical_cores=True)
    torch.set_num_threads(min(torch.get_num_threads(), cores))
    if precision == "int8" or not torch.cuda.is_available():
        return torch.device("cpu")
    if shard is not None:
        torch.cuda.set_device(shard % torch.cuda.device_count())
    return torch.device("cuda")


def drop_interval() -> int:
    """Return after how many tokens a decoder looks for finished rows, which waits for a GPU."""
    stated = os.environ.get("TETHER_DROP_EVERY", "1")
    if not (stated.isdecimal() and int(stated)):
        raise TetherError(f"TETHER_DROP_EVERY must be a whole number from 1, not {stated!r}.")
    return int(stated)
