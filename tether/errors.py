"""Errors that are shown to users without a traceback."""

from pydantic import ValidationError


class TetherError(Exception):
    """A problem with the user's settings or data. The message says what to change."""


def explain(error: ValidationError) -> str:
    """Name each wrong key by its dotted path, and say what is wrong with it."""
    problems = []
    for problem in error.errors():
        value = problem["input"]
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            message = "unknown key"
        elif problem["type"] == "missing":
            message = "missing"
        elif problem["type"] == "model_type":
            message = "should hold keys with values"
        elif problem["loc"] and not isinstance(value, dict | list):
            message += f" (found {value!r:.60})"
        key = ".".join(map(str, problem["loc"]))
        problems.append(f"{key}: {message}" if key else message)
    return "; ".join(problems)
