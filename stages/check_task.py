"""Refuse a further task's wrong settings before any result is cleared."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from stages.pipelines import pipeline_of
from stages.runner import run


def main(_: object, task: str, stated: Mapping[str, Any]) -> None:
    """Leave a file for DVC's stages to wait for."""
    pipeline_of(task).expand(stated)
    Path("work", task, "checked").write_text("params.yaml is valid\n")


if __name__ == "__main__":
    run(main, pipeline_of(sys.argv[-1]))
