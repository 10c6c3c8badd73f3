"""The training runs that settings call for: one for each variant and seed."""

__lazy_modules__ = ["tether.routing.lkh"]

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tether.errors import TetherError
from tether.routing.lkh import check_installed
from tether.routing.settings import Params
from tether.sweeps import all_variants, key_of


@dataclass(frozen=True)
class Run:
    """`name` is that of its model's folder."""

    name: str
    variant: str
    params: Params

    def key(self, *sections: str) -> str:
        """Hash the seed and some settings, so that runs which agree on those can share work."""
        return key_of(self.params.model_dump(include={"seed", *sections}))


def runs_of(stated: Mapping[str, Any]) -> list[Run]:
    """Expand valid settings."""
    runs: list[Run] = []
    for variant in all_variants(stated, Params):
        for seed, settings in variant.runs.items():
            name = variant.name if len(variant.runs) == 1 else f"{variant.name}.seed{seed}"
            runs.append(Run(name, variant.name, Params.model_validate(settings)))
        own = runs[-1].params
        if own.evaluate != runs[0].params.evaluate:
            with variant.blamed():
                raise TetherError("all variants are tested alike, so none can set `evaluate`.")
        if "lkh" in (own.joint.solver, *own.evaluate.solvers):
            check_installed()
    return runs
