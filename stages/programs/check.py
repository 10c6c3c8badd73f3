"""Refuse wrong settings before any result is cleared."""

from collections.abc import Mapping
from typing import Any

from stages.programs.pipeline import CHECKED, PIPELINE
from stages.runner import run
from tether.programs.settings import Params
from tether.programs.trials import trials_of


def check(stated: Mapping[str, Any]) -> None:
    """Check each variant, and each point of a grid."""
    trials_of(stated)


def main(params: Params, stated: Mapping[str, Any]) -> None:
    """Leave a file for DVC's stages to wait for."""
    check(stated)
    CHECKED.write_text("params.yaml is valid\n")


if __name__ == "__main__":
    run(main, PIPELINE)
