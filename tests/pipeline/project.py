"""A copy of the project in a folder of its own, driven as a user would drive it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

from stages.params import PARAMS, checked_params, read_yaml
from tests.pipeline.imports import ROOT
from tests.pipeline.installs import install

FOLDERS = ["pipelines", "stages", "tether", "workflow"]
FILES = ["params.yaml", "dvc.yaml", "Snakefile", ".dvc/config", ".dvc/.gitignore", ".dvcignore"]


def load_params(path=PARAMS):
    return checked_params(read_yaml(path), path)


class Project:
    scripts = Path(sys.executable).parent

    def __init__(self, folder):
        self.folder = folder
        (folder / ".dvc").mkdir(parents=True)
        for name in FOLDERS:
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("dvc.lock"))
        for name in [*FILES, ".gitignore"]:
            shutil.copy(ROOT / name, folder / name)
        shutil.copy(ROOT / "profiles", folder, follow_symlinks=False)
        self.run("git", "init")

    def __truediv__(self, path):
        return self.folder / path

    def launch(self, *command, output=subprocess.PIPE, **variables):
        """Start a command in a process group of its own."""
        path = os.pathsep.join(map(str, [self.scripts, Project.scripts, os.environ["PATH"]]))
        identity = {
            f"GIT_{role}_{field}": value
            for role in ("AUTHOR", "COMMITTER")
            for field, value in (("NAME", "Test"), ("EMAIL", "test@example.com"))
        }
        # Or each of several hundred processes would compile Tether anew.
        bytecode = {"PYTHONDONTWRITEBYTECODE": ""}
        return subprocess.Popen(
            command,
            cwd=self.folder,
            env=os.environ | identity | bytecode | {"PATH": path} | variables,
            stdout=output,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *command, succeeds=True, **variables):
        with self.launch(*command, **variables) as process:
            log, _ = process.communicate()
        assert (process.returncode == 0) == succeeds, log
        return log

    def dvc(self, **options):
        """Return the stages that DVC ran."""
        return re.findall(r"Running stage '(.+)'", self.run("dvc", "repro", **options))

    def snakemake(self, *arguments, **options):
        """Return the jobs that Snakemake started."""
        log = self.run("snakemake", "--cores", "8", "eval_all", *arguments, **options)
        return [name for name in re.findall(r"rule (\w+):", log) if name != "eval_all"]

    def set(self, **sections):
        yaml = YAML()
        params = yaml.load(self / "params.yaml")
        for name, changes in sections.items():
            params.setdefault(name, {}).update(changes)
        yaml.dump(params, self / "params.yaml")

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--message", "Run")


class InstalledProject(Project):
    """A project from `tether init`, on a Tether that is installed outside the checkout."""

    def __init__(self, folder, how, *options):
        self.scripts = install(folder, how)
        self.folder = folder
        self.run("tether", "init", "my project", *options)
        self.folder = folder / "my project"
