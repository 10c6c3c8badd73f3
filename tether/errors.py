"""Errors that are shown to users without a traceback."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from pydantic import ValidationError


class TetherError(Exception):
    """A problem with the user's settings or data. The message says what to change."""


class UnmetRequestError(TetherError):
    """Some documents have no summary. `problems` says why, by index; `summaries` has the rest."""

    def __init__(self, summaries: list[str | None], problems: dict[int, str]) -> None:
        super().__init__(summaries, problems)
        self.summaries = summaries
        self.problems = problems

    def __str__(self) -> str:
        index, problem = next(iter(self.problems.items()))
        return (
            f"{len(self.problems):,} of {len(self.summaries):,} documents have no summary. "
            f"At index {index}, {problem}. The others are in this error's `summaries`."
        )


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


@contextmanager
def explained(failure: str) -> Iterator[None]:
    """Put a library's error after `failure`, where its kind depends on the file at fault."""
    try:
        yield
    except TetherError:
        raise
    except Exception as error:
        raise TetherError(f"{failure}: {error}") from error


def check_is_list(name: str, value: object) -> None:
    """Refuse what would be iterated wrongly: a string by letters, a dict or a table by its keys."""
    is_keyed = isinstance(value, Mapping) or hasattr(value, "columns")
    if is_keyed or isinstance(value, str | bytes) or not isinstance(value, Iterable):
        raise TetherError(f"Pass the {name} as a list, not as a {type(value).__name__}.")
