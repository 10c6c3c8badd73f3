"""Which of the project's files a module imports, directly or not."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[2]
# These decide whether and how a stage is started, not what it writes.
PLUMBING = {
    "stages/params.py",
    "stages/pipelines.py",
    "stages/runner.py",
    "stages/sections.py",
    "tether/errors.py",
    "tether/startup.py",
}


def imported_names(file):
    for node in ast.walk(ast.parse((ROOT / file).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def code_used_by(file):
    used, waiting = set(), [file]
    while waiting:
        file = waiting.pop()
        if file not in used | PLUMBING and (ROOT / file).exists():
            used.add(file)
            waiting += [name.replace(".", "/") + ".py" for name in imported_names(file)]
    return used
