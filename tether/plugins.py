"""The user's own functions, named in params.yaml as `module:function`."""

import os
import sys
from collections.abc import Callable
from importlib import import_module
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any

from tether.errors import TetherError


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
    module = sys.modules[name.partition(":")[0]]
    files = {module.__file__}
    if Path(module.__name__.partition(".")[0]).is_dir() or Path(f"{module.__name__}.py").exists():
        finder = ModuleFinder([str(Path.cwd())], excludes=["tether", "stages"])
        if str(module.__file__).endswith(".py"):
            finder.load_file(str(module.__file__))
        files |= {getattr(found, "__file__", None) for found in finder.modules.values()}
    return sorted({Path(os.path.relpath(file)) for file in files if file})
