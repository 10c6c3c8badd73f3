"""Put each model, with its card, in a folder to take away."""

import json
import shutil

from stages import paths
from stages.runner import run
from tether.revisions import git
from tether.summarization.card import Card
from tether.summarization.data.survey import Survey
from tether.summarization.model.manifest import MANIFEST, Manifest
from tether.summarization.settings import Params
from tether.version import VERSION_FILE, exact_version

RECIPE = ("params.yaml", "dvc.yaml", "stages", "tether", VERSION_FILE)


def main(params: Params) -> None:
    """Copy the weights. Training cannot write the card itself, as the scores come later."""
    metrics = json.loads(paths.METRICS.read_bytes())
    for system in paths.SYSTEMS:
        folder = shutil.copytree(paths.WEIGHTS / system, paths.MODELS / system)
        manifest = Manifest.load(folder / MANIFEST)
        card = Card(
            system=system,
            params=params,
            windows=manifest.windows,
            controls=manifest.controls,
            survey=Survey.model_validate_json(paths.SURVEY.read_bytes()),
            metrics=metrics[system],
            signature=json.loads(paths.SIGNATURE.read_bytes()),
            commit=_commit(),
            version=exact_version(),
        )
        (folder / "README.md").write_text(card.render(), encoding="utf-8")


def _commit() -> str:
    if not shutil.which("git") or (head := git("rev-parse", "--verify", "HEAD")).returncode:
        return "none, as the project had none"
    commit, is_changed = (
        head.stdout.decode().strip(),
        git("status", "--porcelain", "--", *RECIPE).stdout,
    )
    return f"`{commit}`" + (", with uncommitted changes to settings or code" if is_changed else "")


if __name__ == "__main__":
    run(main)
