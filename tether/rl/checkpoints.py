"""Checkpoints: all that a run needs to go on, each in one safetensors file.

A state is JSON with tensors in it, so loading one runs no code.
"""

import json
import logging
import time
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from tether.errors import TetherError
from tether.files import replacing
from tether.rl.settings import ComputeSettings

FORMAT_VERSION = 1
# Unless the user states an interval, it is at least this long, and so many times a save's own time.
FEWEST_SECONDS = 30
WORK_PER_SAVE = 100

State = dict[str, Any]
logger = logging.getLogger(__name__)


def write_state(path: Path, state: State) -> None:
    """Store a state, whole or not at all."""
    tensors: dict[str, Tensor] = {}

    def set_aside(tensor: Tensor) -> dict[str, str]:
        name = str(len(tensors))
        tensors[name] = tensor.detach().cpu().contiguous()
        return {"$tensor": name}

    # Not in the header, whose size is limited.
    text = json.dumps(state, default=set_aside)
    tensors["json"] = torch.frombuffer(bytearray(text.encode()), dtype=torch.uint8)
    with replacing(path) as draft:
        save_file(tensors, draft, {"format_version": str(FORMAT_VERSION), "crc32": _crc(tensors)})


def read_state(path: Path) -> State:
    """Return what `write_state` stored."""
    with safe_open(path, "pt") as file:
        header, names = file.metadata() or {}, file.keys()
        tensors = {name: file.get_tensor(name).clone() for name in names}
    if int(header.get("format_version", 0)) > FORMAT_VERSION:
        raise TetherError(f"{path} is from a newer Tether. Upgrade, or remove it to start anew.")
    if header.get("crc32") != _crc(tensors):
        raise ValueError("its checksum is wrong")
    state: State = json.loads(
        tensors["json"].numpy().tobytes(),
        object_hook=lambda found: tensors[found["$tensor"]] if "$tensor" in found else found,
    )
    return state


def _crc(tensors: Mapping[str, Tensor]) -> str:
    crc = 0
    for name in sorted(tensors):
        crc = zlib.crc32(tensors[name].flatten().view(torch.uint8).numpy().data, crc)
    return str(crc)


class Checkpoints:
    """The last few states of one run. Whoever names the folder vouches that it is that run's."""

    def __init__(self, folder: Path, settings: ComputeSettings) -> None:
        self._folder = folder
        self._settings = settings
        self._plan_next(seconds_to_save=0)

    @property
    def is_due(self) -> bool:
        """Whether enough work has been done since the last save."""
        return time.monotonic() >= self._due

    def latest(self) -> State | None:
        """Return the newest state that is whole, if any."""
        for file in reversed(self._files()):
            try:
                return read_state(file)
            except (SafetensorError, ValueError) as error:
                logger.warning("Passing over %s, which is damaged: %s.", file, error)
        return None

    def save(self, step: int, state: State) -> None:
        """Add a state, and only then remove the oldest."""
        start, file = time.monotonic(), self._folder / f"step-{step:09}.safetensors"
        try:
            write_state(file, state)
        except (OSError, SafetensorError) as error:
            raise TetherError(
                f"Cannot write {file}: {error}. Once there is room, the same command goes on from "
                "the last checkpoint."
            ) from error
        # Any later one is damaged, or the run would have gone on from it.
        kept = [other for other in self._files() if other <= file]
        for other in set(self._files()) - set(kept[-self._settings.keep_checkpoints :]):
            other.unlink()
        self._plan_next(time.monotonic() - start)

    def keep_only_latest(self) -> None:
        """Free the room that a finished run no longer needs."""
        for file in self._files()[:-1]:
            file.unlink()

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob("step-*.safetensors"))

    def _plan_next(self, seconds_to_save: float) -> None:
        usual = max(FEWEST_SECONDS, WORK_PER_SAVE * seconds_to_save)
        stated = self._settings.checkpoint_seconds
        self._due = time.monotonic() + (usual if stated is None else stated)
