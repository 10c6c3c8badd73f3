"""Score sheets: a folder with the scores of each test request, and no text but ids.

Git holds them, so that any two commits can be compared in a fresh clone.
"""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, Field

from tether.errors import TetherError, explained
from tether.jsonl import write_rows
from tether.report.statistics import Sample
from tether.summarization.answers import Scores
from tether.summarization.settings import Params
from tether.sweeps import flattened

FORMAT_VERSION = 1
INDEX = "index.json"
# The decoder of a system that has no model.
NO_DECODER = "none"

Run = tuple[str, str]  # A system and a decoder.
Signature = dict[str, str | int]


class Entry(BaseModel):
    """A file of scores, and that of the summaries behind it, with the hash that DVC files it by."""

    system: str
    decoder: str
    seed: int
    file: str
    lines: int = 0
    summaries: str | None = None
    md5: str | None = None
    model: str | None = None

    @classmethod
    def of(cls, system: str, decoder: str, seed: int, summaries: Path, model: Path) -> Self:
        """Describe the scores of a file of summaries, which take its name."""
        return cls(
            system=system,
            decoder=decoder,
            seed=seed,
            file=summaries.name,
            summaries=summaries.as_posix(),
            md5=md5_of(summaries),
            model=model.as_posix(),
        )


class Index(BaseModel):
    """What was scored, under which settings, and how."""

    format_version: int = FORMAT_VERSION
    settings: dict[str, Any]
    # The dotted keys of those settings that were no defaults.
    stated: list[str] = Field(default=[])
    signature: Signature
    entries: list[Entry]


@dataclass(frozen=True)
class Scored:
    """One system under one decoder: the entry and the scores of each seed."""

    entries: Sequence[Entry]
    scores: Sequence[Sequence[Scores]]

    @cached_property
    def samples(self) -> dict[str, Sample]:
        """Each metric by its name, and each constrained term as `term/<name>`."""
        first = self.scores[0]
        groups, seeds = np.array([r.document for r in first]), tuple(e.seed for e in self.entries)
        columns = {
            prefix + name: [[getattr(row, part)[name] for row in rows] for rows in self.scores]
            for prefix, part in (("", "metrics"), ("term/", "terms"))
            for name in getattr(first[0], part)
        }
        return {name: Sample(np.array(v, float), groups, seeds) for name, v in columns.items()}


@dataclass(frozen=True)
class Sheet:
    """A folder of scores, as read."""

    index: Index
    runs: Mapping[Run, Scored]

    @classmethod
    def read(cls, folder: Path, read: Callable[[Path], bytes] = Path.read_bytes) -> Self:
        """Read it from disk, or from wherever `read` does."""
        with explained(f"Cannot read the scores in {folder}"):
            stored = json.loads(read(folder / INDEX))
            if stored["format_version"] > FORMAT_VERSION:
                raise TetherError(f"{folder} was written by a newer Tether. Upgrade to open it.")
            index, entries = Index.model_validate(stored), dict[Run, list[Entry]]()
            for entry in sorted(index.entries, key=lambda entry: entry.seed):
                entries.setdefault((entry.system, entry.decoder), []).append(entry)

            def rows(entry: Entry) -> list[Scores]:
                file = folder / entry.file
                found = list(map(Scores.model_validate_json, read(file).splitlines()))
                if len(found) != entry.lines:
                    raise TetherError(f"{file} has {len(found)} of its {entry.lines} lines.")
                return found

            return cls(index, {run: Scored(own, [*map(rows, own)]) for run, own in entries.items()})

    def differences_in_signature(self, other: "Sheet") -> list[str]:
        """Return the keys that keep two sheets from being compared."""
        ours, theirs = self.index.signature, other.index.signature
        return [key for key in ours | theirs if ours.get(key) != theirs.get(key)]


def settings_of(params: Params, is_variant: bool) -> tuple[dict[str, Any], list[str]]:
    """Return the `settings` and the `stated` of an index."""
    settings = params.in_full()
    if is_variant:
        settings |= params.sweep.model_dump(include={"system", "decoders"})
        settings["seed"] = sorted(params.sweep.seeds or [params.seed])
    stated = flattened(params.model_dump(mode="json", exclude_unset=True))
    own = [*stated, "system", "decoders"]
    return settings, [key for key in flattened(settings) if key in own]


def write_sheet(folder: Path, index: Index, scores: Iterable[Sequence[Scores]]) -> None:
    """Write the index, and the scores of each of its entries."""
    folder.mkdir()
    for entry, rows in zip(index.entries, scores, strict=True):
        write_rows(folder / entry.file, rows)
        entry.lines = len(rows)
    (folder / INDEX).write_text(index.model_dump_json(indent=2) + "\n", encoding="utf-8")


def md5_of(file: Path) -> str:
    """Hash a file as DVC does."""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
