"""Which Tether this is."""

from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

PACKAGE = Path(__file__).parent
# In a project of its own, this file stands in for the library's code as a dependency.
VERSION_FILE = Path("tether-version.txt")


def exact_version() -> str:
    """Return the release and a hash of the code, which tells two commits of one release apart."""
    digest = sha256()
    files = {file.relative_to(PACKAGE).as_posix(): file for file in PACKAGE.rglob("*.py")}
    for name in sorted(files):
        if not name.startswith("template/"):
            digest.update(name.encode() + files[name].read_bytes())
    return f"tether {version('tether')}+{digest.hexdigest()[:12]}"
