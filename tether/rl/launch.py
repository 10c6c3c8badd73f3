"""Starting a team with torchrun, on this node or on several, and joining it.

The processes find each other through a folder that all of them see, so there is no address to set.
"""

import json
import logging
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import torch
from fasteners import InterProcessReaderWriterLock
from torch import distributed
from torch.distributed.elastic.multiprocessing.api import SignalException
from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
from torch.distributed.elastic.rendezvous import RendezvousError
from torch.distributed.launcher import LaunchConfig, elastic_launch

from tether.errors import TetherError
from tether.processes import end_with_parent
from tether.rl.interrupts import Interrupts
from tether.rl.settings import ComputeSettings
from tether.runtime import prepare_device

# For a process that is told to stop, to finish its step and save.
SECONDS_TO_STOP = 600
_SECONDS_BETWEEN_LOOKS = 0.2
# The files of a meeting. Whatever the other processes report after a death only follows from it.
_PROBLEM, _DEATH = "problem", "death"
_PLAN, _STORE, _STOP, _ALIVE = "plan.json", "store", "stop", "alive"
_INTERRUPTED = "interrupted"

logger = logging.getLogger(__name__)


def run_team(arguments: list[str], settings: ComputeSettings, meeting: Path) -> None:
    """Run `python *arguments` once for each device. `meeting` is a folder that no team has used."""
    plan = {"arguments": arguments, "settings": settings.model_dump()}
    (meeting / _PLAN).write_text(json.dumps(plan))
    has_succeeded = _run_node(meeting) if settings.nodes == 1 else _run_nodes(settings, meeting)
    if has_succeeded:
        return
    if (problem := _problem(meeting)) == _INTERRUPTED:
        raise KeyboardInterrupt
    raise TetherError(problem or "Training has stopped, for the reason above.")


@contextmanager
def joined(meeting: Path) -> Iterator[None]:
    """Work as one of the processes that `run_team` started."""
    end_with_parent(int(os.environ["TETHER_AGENT"]))
    rank, size, device = (int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_RANK"))
    if rank:
        logging.disable(logging.WARNING)
    try:
        if has_gpus := torch.cuda.is_available():
            if device >= (gpus := torch.cuda.device_count()):
                raise TetherError(f"compute.devices: this node has no more GPUs than {gpus}.")
            torch.cuda.set_device(device)
        backend = "cpu:gloo,cuda:nccl" if has_gpus else "gloo"
        store = distributed.FileStore(str(meeting / _STORE), size)
        distributed.init_process_group(backend, rank=rank, world_size=size, store=store)
        yield
        distributed.destroy_process_group()
    except (TetherError, OSError, KeyboardInterrupt) as error:
        is_asked = isinstance(error, KeyboardInterrupt)
        _report(meeting / _PROBLEM, _INTERRUPTED if is_asked else str(error))
        sys.exit(1)


def _report(file: Path, problem: str) -> None:
    """Keep the first problem alone, as the others follow from it."""
    try:
        with file.open("x", encoding="utf-8") as stream:
            stream.write(problem)
    except FileExistsError:
        pass
    except OSError:  # The disk may be the problem.
        print(problem, file=sys.stderr)


def _problem(meeting: Path) -> str:
    reports = (file for file in (meeting / _DEATH, meeting / _PROBLEM) if file.exists())
    return next((file.read_text("utf-8") for file in reports), "")


def _run_nodes(settings: ComputeSettings, meeting: Path) -> bool:
    launcher = shlex.split(settings.launcher.replace("{nodes}", str(settings.nodes)))
    command = [*launcher, sys.executable, "-m", __name__, str(Path.cwd()), str(meeting)]
    logger.info("Starting %d nodes with: %s", settings.nodes, shlex.join(launcher))
    if not shutil.which(launcher[0]):
        raise TetherError(
            f"compute.nodes: there is no {launcher[0]} here. Run on Slurm, or set "
            "compute.launcher to a command that starts a program once on each node."
        )
    interrupts, alive = Interrupts(), InterProcessReaderWriterLock(meeting / _ALIVE)
    # Out of the reach of Ctrl-C, as a launcher may kill its nodes before they have saved.
    with interrupts.caught(), alive.write_lock():
        nodes = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
        try:
            while nodes.poll() is None:
                if interrupts.are_pending or _problem(meeting):
                    (meeting / _STOP).touch()
                    if not (meeting / _STORE).exists():  # Nothing has begun that could be saved.
                        break
                time.sleep(_SECONDS_BETWEEN_LOOKS)
        finally:
            nodes.terminate()
    return nodes.returncode == 0


def _follow_the_stage(meeting: Path) -> None:
    """From another node, stop when the stage is told to, and die when it does."""
    alive, has_stopped = InterProcessReaderWriterLock(meeting / _ALIVE), False
    while not alive.acquire_read_lock(timeout=_SECONDS_BETWEEN_LOOKS):
        if not has_stopped and (has_stopped := (meeting / _STOP).exists()):
            os.kill(os.getpid(), signal.SIGTERM)
    os._exit(1)


def _run_node(meeting: Path) -> bool:
    plan = json.loads((meeting / _PLAN).read_bytes())
    settings = ComputeSettings(**plan["settings"])
    prepare_device()
    os.environ["OMP_NUM_THREADS"] = str(max(1, torch.get_num_threads() // settings.devices))
    os.environ["TETHER_AGENT"] = str(os.getpid())
    # Nothing listens beyond this machine unless it has to.
    os.environ["TORCH_DISABLE_SHARE_RDZV_TCP_STORE"] = "1"
    if settings.nodes == 1:
        for name in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"):
            os.environ[name] = socket.if_indextoname(1)
    logging.disable()  # torchrun would describe each failure at length.
    config = LaunchConfig(
        min_nodes=settings.nodes,
        max_nodes=settings.nodes,
        nproc_per_node=settings.devices,
        run_id="tether",
        rdzv_backend="c10d",
        rdzv_endpoint=str(meeting / "rendezvous"),
        rdzv_configs={"store_type": "file"},
        max_restarts=0,
        shutdown_timeout=SECONDS_TO_STOP,
    )
    try:
        elastic_launch(config, sys.executable)(*plan["arguments"])
        return True
    except SignalException:
        _report(meeting / _PROBLEM, _INTERRUPTED)
    except ChildFailedError as error:
        if any(failure.exitcode == -signal.SIGKILL for failure in error.failures.values()):
            _report(
                meeting / _DEATH,
                "A training process was killed. If memory ran out, lower batch_size and raise "
                "accumulate, set gradient_checkpointing, or lower compute.devices.",
            )
    except RendezvousError as error:
        _report(meeting / _PROBLEM, f"The {settings.nodes} nodes did not all meet: {error}")
    finally:
        logging.disable(logging.NOTSET)
    return False


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    Thread(target=_follow_the_stage, args=[Path(sys.argv[2])], daemon=True).start()
    sys.exit(not _run_node(Path(sys.argv[2])))
