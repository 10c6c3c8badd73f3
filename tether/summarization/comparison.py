"""Two revisions of a project side by side: their settings, their scores and their summaries."""

import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from ruamel.yaml import YAML, YAMLError

from tether.errors import TetherError
from tether.jsonl import read_rows
from tether.report.standings import Entrant, Standings
from tether.revisions import Revision
from tether.summarization.answers import Answer, Scores
from tether.summarization.measures import ROUGE_1, SATISFIED, measures_for
from tether.summarization.settings import Params
from tether.summarization.sheets import INDEX, Entry, Run, Scored, Sheet, md5_of, settings_of
from tether.sweeps import flattened, variants_of

BEFORE, AFTER = "before", "after"
# Among the summaries that changed most, a new verdict counts as much as this change in ROUGE-1.
VERDICT_IN_ROUGE = 0.1
_MEANINGS = {
    "test_set": "the test sets differ",
    "requests": "the requests differ",
    "length_bins": "the bins of length differ",
    "spec": "the specs differ",
    "rouge": "ROUGE was computed differently",
    "bertscore": "BERTScore was computed differently",
}


@dataclass(frozen=True)
class Side:
    """The scores of one revision: of its main run, or of one variant."""

    revision: Revision
    sheet: Sheet
    variant: str | None

    @classmethod
    def read(cls, revision: Revision, variant: str | None = None) -> Self:
        """Read them, or say what is missing."""
        folder = Path("results/variants", variant, "scores") if variant else Path("results/scores")
        if (revision.get(folder / INDEX) or b"{}").strip() == b"{}":
            advice = ", and commit results/" if revision.commit else ""
            raise TetherError(
                f"There are no scores in {folder} of {revision.name}. Run the pipeline{advice}."
            )
        return cls(revision, Sheet.read(folder, revision.read), variant)

    @property
    def settings(self) -> dict[str, Any]:
        """What the scores were made under, by dotted key."""
        return flattened(self.sheet.index.settings)

    @property
    def unscored_changes(self) -> list[str]:
        """The keys of params.yaml that were changed after the scores were made."""
        with suppress(ValueError, YAMLError, TetherError):  # Another version's keys may be unknown.
            stated = YAML(typ="safe", pure=True).load(self.revision.read(Path("params.yaml")))
            params = Params.model_validate(stated)
            if self.variant:
                variants = {one.name: one.stated for one in variants_of(stated, Params)}
                if self.variant not in variants:
                    return ["sweep.variants"]
                params = Params.model_validate(variants[self.variant])
            settings, keys = settings_of(params, bool(self.variant))
            now, keys = flattened(settings), [*keys, *self.sheet.index.stated]
            return [key for key in dict.fromkeys(keys) if now.get(key) != self.settings.get(key)]
        return []

    def answers(self, entry: Entry) -> list[Answer] | None:
        """Return the very summaries that were scored, from the working tree or DVC's cache."""
        if not (entry.summaries and entry.md5):
            return None
        places = (
            lambda: self.revision.folder / str(entry.summaries),
            lambda: self._cache / "files/md5" / str(entry.md5)[:2] / str(entry.md5)[2:],
        )
        for file in (place() for place in places):
            if file.is_file() and md5_of(file) == entry.md5:
                return list(read_rows(file, Answer))
        return None

    @cached_property
    def _cache(self) -> Path:
        folder = self.revision.folder
        if (usual := folder / ".dvc/cache").is_dir() or not shutil.which("dvc"):
            return usual
        stated = subprocess.run(["dvc", "cache", "dir"], cwd=folder, capture_output=True, text=True)
        return folder / stated.stdout.strip()


@dataclass(frozen=True)
class Change:
    """One request whose summary scores differently. The answers are there if their files are."""

    run: Run
    scores: tuple[Scores, Scores]
    answers: tuple[Answer | None, Answer | None]


@dataclass(frozen=True)
class Comparison:
    """What changed from one side to the other."""

    before: Side
    after: Side

    def __post_init__(self) -> None:
        sides = self.before, self.after
        reasons = [
            f"\n  {_MEANINGS.get(key, f'{key} differs')}:"
            + "".join(f"\n    {s.revision.name}: {s.sheet.index.signature.get(key)}" for s in sides)
            for key in self.before.sheet.differences_in_signature(self.after.sheet)
        ]
        if reasons:
            changed = f"\nThese settings differ: {', '.join(self.settings)}." * bool(self.settings)
            raise TetherError(f"These scores cannot be compared, as{''.join(reasons)}{changed}")

    @property
    def settings(self) -> dict[str, tuple[Any, Any]]:
        """Both values of each setting that differs."""
        old, new = self.before.settings, self.after.settings
        return {k: (old.get(k), new.get(k)) for k in old | new if old.get(k) != new.get(k)}

    @cached_property
    def pairs(self) -> dict[Run, tuple[Scored, Scored]]:
        """The runs that both sides have."""
        old, new = self.before.sheet.runs, self.after.sheet.runs
        return {run: (old[run], new[run]) for run in old if run in new}

    @property
    def unpaired(self) -> list[Run]:
        """The runs that only one side has."""
        return sorted(self.before.sheet.runs.keys() ^ self.after.sheet.runs.keys())

    @cached_property
    def changed(self) -> list[Run]:
        """The runs in which any request scores differently."""

        def metrics(scored: Scored) -> list[list[object]]:
            return [[(row.metrics, row.terms) for row in rows] for rows in scored.scores]

        return [run for run, (old, new) in self.pairs.items() if metrics(old) != metrics(new)]

    @cached_property
    def standings(self) -> Standings:
        """The means of the changed runs on both sides, and the tests between them."""
        entrants = []
        for run in self.changed:
            old, new = self.pairs[run]
            entrants += [
                Entrant((*run, BEFORE), old.samples),
                Entrant((*run, AFTER), new.samples, against=(*run, BEFORE)),
            ]
        return Standings(("System", "Decoder", "Side"), measures_for(entrants), entrants)

    def largest_changes(self, run: Run, count: int) -> list[Change]:
        """Return the requests whose verdict and ROUGE-1 moved most, under the first seed."""
        old, new = self.pairs[run]
        quality, verdict = (
            abs(new.samples[measure.name].values[0] - old.samples[measure.name].values[0])
            for measure in (ROUGE_1, SATISFIED)
        )
        moved = quality + VERDICT_IN_ROUGE * verdict
        rows = [row for row in np.argsort(-moved, kind="stable")[:count] if moved[row]]
        earlier, later = self.before.answers(old.entries[0]), self.after.answers(new.entries[0])
        return [
            Change(
                run,
                (old.scores[0][row], new.scores[0][row]),
                (earlier[row] if earlier else None, later[row] if later else None),
            )
            for row in rows
        ]
