"""Both networks, and the folder that holds them. Loading one runs no code."""

from hashlib import sha256
from pathlib import Path
from typing import Literal, Self

import torch
from safetensors.torch import load_file, save_file
from torch import nn

from tether.errors import TetherError, explained
from tether.routing.attention import PathSolver
from tether.routing.policy import UpperPolicy
from tether.routing.settings import Design

MANIFEST, WEIGHTS = "routing.json", "model.safetensors"


class Manifest(Design):
    """routing.json."""

    format_version: Literal[1]


class Router(nn.Module):
    """An upper policy and a learned sub-solver."""

    def __init__(self, design: Design, seed: int = 0) -> None:
        super().__init__()
        self.design = design
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            self.solver, self.policy = PathSolver(design.solver), UpperPolicy(design.policy)

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read a folder that `save` wrote, or say why it cannot be used."""
        if not (folder / MANIFEST).is_file():
            raise TetherError(f"{folder} is no routing model, as it has no {MANIFEST}.")
        with explained(f"{folder} is damaged, or from a newer Tether"):
            design = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
            router = cls(design)
            router.load_state_dict(load_file(folder / WEIGHTS))
        return router

    def save(self, folder: Path) -> None:
        """Write a new folder."""
        folder.mkdir(parents=True)
        manifest = Manifest.model_validate(self.design.model_dump() | {"format_version": 1})
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2) + "\n")
        save_file({k: v.contiguous() for k, v in self.state_dict().items()}, folder / WEIGHTS)


def digest_of(folder: Path) -> str:
    """Hash a model's weights."""
    return sha256((folder / WEIGHTS).read_bytes()).hexdigest()
