"""Tether installed outside the checkout, as a user would have it."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from tests.pipeline.imports import ROOT

OFFLINE = ("--quiet", "--no-deps", "--no-index", "--no-build-isolation")


def install(folder, how):
    """Install from a "wheel" or a "git" URL into a new environment. Return its scripts' folder."""
    source = _repository_of_working_tree(folder / "source")
    venv.create(folder / "venv", symlinks=True)
    paths = sysconfig.get_paths(vars={"base": folder / "venv", "platbase": folder / "venv"})
    # Other libraries are borrowed. The checkout is not, as .pth files there are not followed.
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    pip = [Path(paths["scripts"], "python"), "-m", "pip"]
    if how == "wheel":
        subprocess.run([*pip, "wheel", *OFFLINE, "--wheel-dir", folder, source], check=True)
        [package] = folder.glob("*.whl")
    else:
        package = f"git+{source.as_uri()}"
    subprocess.run([*pip, "install", *OFFLINE, "--ignore-installed", package], check=True)
    shutil.rmtree(source)

    # Snakemake runs its jobs with its own interpreter.
    launcher = (Path(sys.executable).parent / "snakemake").read_text().split("\n", 1)[1]
    snakemake = Path(paths["scripts"], "snakemake")
    snakemake.write_text(f"#!{pip[0]}\n{launcher}")
    snakemake.chmod(0o755)
    return Path(paths["scripts"])


def _repository_of_working_tree(folder):
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).splitlines():
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "--all"], [*identity, "commit", "--message", "Copy"]):
        subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)
    return folder
