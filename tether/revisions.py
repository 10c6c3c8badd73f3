"""A project's files as they are in a commit, or in the working tree."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tether.errors import TetherError, explained

WORKING_TREE = "the working tree"


def git(*arguments: str | Path, folder: Path | None = None) -> subprocess.CompletedProcess[bytes]:
    """Run git, and leave its failure to the caller."""
    with explained("Cannot run git"):
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True)


@dataclass(frozen=True)
class Revision:
    """The project in a folder: at a commit, or else as it is on disk."""

    folder: Path
    name: str = WORKING_TREE
    commit: str | None = None

    @classmethod
    def find(cls, folder: Path, name: str) -> Self:
        """Look up anything that git takes for a commit, or the name of one of DVC's experiments."""
        if git("rev-parse", "--git-dir", folder=folder).returncode:
            raise TetherError(f"{folder} is not in a git repository.")
        listed = git("for-each-ref", "--format=%(refname)", "refs/exps", folder=folder).stdout
        experiments = [ref for ref in listed.decode().split() if ref.endswith(f"/{name}")]
        for ref in [name, *(experiments if len(experiments) == 1 else ())]:
            found = git(
                "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}", folder=folder
            )
            if not found.returncode:
                return cls(folder, name, found.stdout.decode().strip())
        raise TetherError(f"{name!r} names no commit, nor one experiment of `dvc exp show`.")

    def read(self, path: Path) -> bytes:
        """Return a file's content."""
        if (content := self.get(path)) is None:
            raise TetherError(f"There is no {path} in {self.name}.")
        return content

    def get(self, path: Path) -> bytes | None:
        """Return a file's content, if there is such a file."""
        if not self.commit:
            return (self.folder / path).read_bytes() if (self.folder / path).is_file() else None
        found = git("cat-file", "blob", f"{self.commit}:./{path.as_posix()}", folder=self.folder)
        return None if found.returncode else found.stdout
