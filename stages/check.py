"""Refuse wrong settings before any work is done."""

from pathlib import Path

from stages import paths
from stages.runner import run
from tether.errors import TetherError
from tether.summarization.metrics.baselines import find_baseline
from tether.summarization.settings import Params
from tether.summarization.terms import check_objective


def check(params: Params) -> None:
    """Check what the types cannot: terms, limits, the scorer and the data's place."""
    check_objective(params.rl.reward, params.rl.constraints)
    find_baseline(params.score.bertscore_model, params.score.language)
    data = Path(params.data.path)
    if data != paths.ACLSUM:
        if any(data.resolve().is_relative_to(folder.resolve()) for folder in paths.GENERATED):
            raise TetherError(
                f"data.path: the pipeline overwrites {data}. Keep your files in data/."
            )
        if not data.exists():
            raise TetherError(f"data.path: {data} does not exist.")


def main(params: Params) -> None:
    """Leave a file for DVC's stages to wait for. It never changes, so they do not run again."""
    check(params)
    paths.CHECKED.write_text("params.yaml is valid\n")


if __name__ == "__main__":
    run(main)
