"""Writing a new project from the files that the checkout itself runs on."""

import io
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from tether.errors import TetherError
from tether.revisions import git
from tether.version import PACKAGE, VERSION_FILE, exact_version

# A wheel carries a copy of them: see pyproject.toml.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template/dvc.yaml").exists() else PACKAGE.parent
COPIED = (
    "stages",
    "workflow",
    "Snakefile",
    ".gitignore",
    ".gitattributes",
    ".dvcignore",
    ".dvc/config",
    ".dvc/.gitignore",
)
# Snakemake looks for its default profile beside the Snakefile.
LINKS = {Path("profiles"): Path("workflow/profiles")}
PRESETS = {
    "default": TEMPLATE / "params.yaml",
    **{file.stem: file for file in sorted((PACKAGE / "presets").glob("*.yaml"))},
}
# The presets of the further tasks, whose names start with the task's. Each is its params.yaml.
FURTHER_PRESETS = {
    **{file.parent.name: file for file in sorted(TEMPLATE.glob("pipelines/*/params.yaml"))},
    **{f"{f.parent.name}-{f.stem}": f for f in sorted(PACKAGE.glob("presets/*/*.yaml"))},
}
_LIBRARY_DEPENDENCIES = re.compile(r"^( *- )tether/.*\n(?: *- tether/.*\n)*", re.MULTILINE)


def further_task(preset: str) -> str | None:
    """Return the task of a preset, unless it is summarization."""
    return preset.partition("-")[0] if preset in FURTHER_PRESETS else None


def create_project(
    folder: Path, preset: str, changes: Mapping[str, Mapping[str, Any]], data: Sequence[Path] = ()
) -> None:
    """Write a project with the preset's settings, as changed. A value of None removes its key.

    `data` is the user's file or folder, or a pair of parallel files. It never enters git.
    """
    folder = folder.resolve()
    places = _places_for(data, folder)
    if data:
        path = places[data[0]] if len(data) == 1 else places[data[0]].parent
        changes = {**changes, "data": {**changes["data"], "path": path.as_posix()}}
    # One pipeline alone, as many of DVC's commands fail on stages that have never run.
    if task := further_task(preset):
        pipeline = Path("pipelines", task)
        params = FURTHER_PRESETS[preset].read_text(encoding="utf-8")
    else:
        pipeline, params = Path(), _params(preset, changes)
    files = _template_files(pipeline / "dvc.yaml") | {pipeline / "params.yaml": params}
    inside = {source: place for source in data if (place := _place_inside(source, folder))}
    files[Path(".gitignore")] += "".join(map(_ignore_rule, inside.values()))
    copies = {source: place for source, place in places.items() if place != inside.get(source)}
    _check_free(folder, [*files, *LINKS, *copies.values()])

    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        with (folder / path).open("x", encoding="utf-8", newline="\n") as file:
            file.write(text)
    for link, target in LINKS.items():
        (folder / link).symlink_to(target)
    (folder / "data").mkdir(exist_ok=True)
    for source, place in copies.items():
        (folder / place).parent.mkdir(exist_ok=True)
        (shutil.copytree if source.is_dir() else shutil.copyfile)(source, folder / place)
    if not (folder / ".git").exists():
        _start_repository(folder, [*files, *LINKS])


def _template_files(pipeline: Path) -> dict[Path, str]:
    found = (file for name in COPIED for file in [TEMPLATE / name, *(TEMPLATE / name).rglob("*")])
    files = {
        file.relative_to(TEMPLATE): file.read_text(encoding="utf-8")
        for file in found
        if file.is_file() and file.parent.name != "__pycache__"
    }
    stages = (TEMPLATE / pipeline).read_text(encoding="utf-8")
    files[pipeline] = _LIBRARY_DEPENDENCIES.sub(rf"\1{VERSION_FILE}\n", stages)
    return files | {VERSION_FILE: exact_version() + "\n"}


def _params(preset: str, changes: Mapping[str, Mapping[str, Any]]) -> str:
    yaml, changed = YAML(), io.StringIO()
    text = PRESETS[preset].read_text(encoding="utf-8")
    if "spec" in changes:
        text = text.replace("\n# spec:", "\nspec:")
    params = yaml.load(text)
    for name, values in changes.items():
        for key, value in values.items():
            if value is None:
                params[name].pop(key, None)
            elif key in params[name]:
                params[name][key] = value
            else:  # Not at the end, as the blank line there belongs to the last key.
                params[name].insert(1, key, value)
    if "spec" in changes and "words" not in params["spec"] and not preset.startswith("paper"):
        # Or every test request would also ask for the length of its reference.
        params["control"] = {}
        del params["rl"]["constraints"]["length_bin_distance"]
        params["rl"]["constraints"] = params["rl"]["constraints"] or {}
    yaml.dump(params, changed)
    return changed.getvalue()


def _place_inside(path: Path, folder: Path) -> Path | None:
    parent = path.parent.resolve()
    return parent.relative_to(folder) / path.name if parent.is_relative_to(folder) else None


def _places_for(data: Sequence[Path], folder: Path) -> dict[Path, Path]:
    """Return where the project finds its data: where it is, if inside, or else in data/."""
    if any(folder.is_relative_to(source.resolve()) for source in data):
        raise TetherError(f"The project would lie inside its own data, {data[0]}. Name a file.")
    if len(data) > 1:
        # In a folder, the runners watch both. Under a name that is no split's, they are split.
        return {file: Path("data/parallel", "all" + _ending(file)) for file in data}
    names = {path: path.resolve().name if path.is_dir() else path.name for path in data}
    return {path: _place_inside(path, folder) or Path("data", names[path]) for path in data}


def _ending(file: Path) -> str:
    return "".join(file.suffixes[-2 if file.suffix.lower() == ".gz" else -1 :])


def _ignore_rule(place: Path) -> str:
    escaped = re.sub(r"([\\*?\[ ])", r"\\\1", place.as_posix())
    return "" if place.parts[0] == "data" else f"/{escaped}\n"


def _check_free(folder: Path, paths: Sequence[Path]) -> None:
    """Refuse before anything is written. The pipeline would later clear `work` and `results`."""
    claimed = {Path(path.parts[0]) if path.parts[0] != "data" else path for path in paths}
    claimed |= {Path("work"), Path("results")}
    if taken := sorted(str(path) for path in claimed if os.path.lexists(folder / path)):
        raise TetherError(
            f"{folder} already has {', '.join(taken)}. Nothing was written. Name a new folder."
        )
    if not shutil.which("git"):
        raise TetherError("A project needs git, which is not installed.")


def _start_repository(folder: Path, files: Sequence[Path]) -> None:
    """Commit the new files and no others. `dvc exp run` and the model card need a commit."""
    steps = [git("init", folder=folder), git("add", "--force", "--", *files, folder=folder)]
    is_known = git("var", "GIT_AUTHOR_IDENT", folder=folder).returncode == 0
    author = () if is_known else ("-c", "user.name=tether init", "-c", "user.email=")
    steps.append(git(*author, "commit", "--message", "Start a Tether project", folder=folder))
    if failed := next((step for step in steps if step.returncode), None):
        raise TetherError(
            f"The project is written, but git failed: {failed.stderr.decode().strip()}"
        )
