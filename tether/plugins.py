"""The user's own functions, named in params.yaml as `module:function`."""

import ast
import os
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from tether.errors import TetherError

_OUR_PACKAGES = ("tether", "stages")


def is_plugin(name: str) -> bool:
    """Say whether a name has the form `module:function`."""
    return ":" in name


def load_function(name: str) -> Callable[..., Any]:
    """Import a function from the project's folder or from an installed package."""
    module, _, attribute = name.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        function = getattr(import_module(module), attribute)
    except Exception as error:  # The user's module may raise anything.
        raise TetherError(f"Cannot load {name}: {type(error).__name__}: {error}") from error
    if not callable(function):
        raise TetherError(f"{name} is not a function.")
    return function


def call(name: str, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """Call a user's function, and name the line of theirs that fails."""
    try:
        return function(*arguments, **options)
    except Exception as error:
        place, trace = "", error.__traceback__
        while trace:
            if trace.tb_frame.f_globals.get("__name__") == name.partition(":")[0]:
                place = f" in line {trace.tb_lineno}"
            trace = trace.tb_next
        raise TetherError(f"{name} failed{place}: {type(error).__name__}: {error}") from error


def source_files(name: str) -> list[Path]:
    """Return a function's file, and those in the project's folder that it imports."""
    load_function(name)
    module = name.partition(":")[0]
    files: set[Path] = set()
    waiting = [module]
    while waiting:
        parts = waiting.pop().split(".")
        stems = (Path(*parts[:end]) for end in range(1, len(parts) + 1))
        for file in (f for stem in stems for f in (Path(f"{stem}.py"), stem / "__init__.py")):
            if file.is_file() and file not in files and parts[0] not in _OUR_PACKAGES:
                files.add(file)
                waiting += _imports(file)
    if own := sys.modules[module].__file__:
        files.add(Path(os.path.relpath(own)))
    return sorted(files)


def _imports(file: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = file.parts[: -node.level] if node.level else ()
            parent = [*package, *filter(None, [node.module])]
            yield from (".".join([*parent, alias.name]) for alias in node.names)
