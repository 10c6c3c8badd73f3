"""Pairing anyone's outputs with their references."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tether.errors import TetherError
from tether.summarization.data.columns import CANDIDATE, ID, REFERENCE
from tether.summarization.data.entries import Entry, read_entries
from tether.summarization.data.sources import PAIRS
from tether.summarization.settings import ColumnSettings
from tether.tables.text import suffix


@dataclass(frozen=True)
class Pairs:
    """The candidates, the references of each, and the columns that they came from."""

    candidates: list[str]
    references: list[list[str]]
    columns: dict[str, list[str]]


def read_pairs(
    candidates: str, references: Sequence[str], candidate: str | None, columns: ColumnSettings
) -> Pairs:
    """Read the candidates, and for each its references from all the sources."""
    identity = ID.called(columns.id)
    written = list(read_entries(candidates, [CANDIDATE.called(candidate), identity], "lines"))
    used = {"candidates": list(written[-1].cells[CANDIDATE.name]), "references": []}
    found: dict[int, list[str]] = {}
    for path in references:
        wanted = REFERENCE.called(columns.summary)
        if Path(path).resolve() == Path(candidates).resolve():
            wanted = replace(wanted, excluded=tuple(used["candidates"]))
        if suffix(Path(path)) in PAIRS:
            raise TetherError(f"{path} holds documents. Name its {PAIRS[suffix(Path(path))]} file.")
        gold = list(read_entries(path, [wanted, identity], "lines"))
        used["references"] += gold[-1].cells[wanted.name]
        for index, entry in _pair(written, gold, candidates, path).items():
            found.setdefault(index, []).extend(entry.references(columns.summary_lists))

    for index, alternatives in found.items():
        if not alternatives:
            raise TetherError(f"{written[index].place}: this candidate's reference has no words.")
    return Pairs(
        [written[index].text(CANDIDATE) for index in sorted(found)],
        [found[index] for index in sorted(found)],
        {side: names for side, names in used.items() if any(names)},
    )


def _pair(
    written: Sequence[Entry], gold: Sequence[Entry], candidates: str, references: str
) -> dict[int, Entry]:
    """Return the references of each candidate's index: by id if both have ids, else by order."""
    filled = [index for index, entry in enumerate(written) if not entry.is_blank]
    places = [index for index, entry in enumerate(gold) if not entry.is_blank]
    answers = [gold[index] for index in places]
    if len(filled) != len(answers):
        # A blank line is then a system's empty summary, which must stay in the mean.
        if set(filled) <= set(places) and places[-1] < len(written):
            return dict(zip(places, answers, strict=True))
        raise TetherError(
            f"{candidates} has {len(filled):,} candidates, but {references} has references for "
            f"{len(answers):,}."
        )
    # Equally long files with blank lines in other places could be meant to match either way.
    if len(written) == len(gold) and filled != places:
        index = min(set(places) - set(filled))
        raise TetherError(f"{written[index].place} is blank, but {gold[index].place} is not.")

    ids, their_ids = [written[i].own_id for i in filled], [entry.own_id for entry in answers]
    if ids != their_ids and all(ids) and all(their_ids) and set(ids) & set(their_ids):
        by_id = dict(zip(their_ids, answers, strict=True))
        if sorted(ids) != sorted(by_id):
            raise TetherError(f"The ids of {candidates} and {references} do not match one to one.")
        answers = [by_id[name] for name in ids]
    return dict(zip(filled, answers, strict=True))
