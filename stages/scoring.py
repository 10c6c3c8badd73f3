"""What the stages that score share."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from stages import paths
from stages.paths import Places
from stages.resume import Resume
from tether.jsonl import read_rows
from tether.memory import memory_advice
from tether.runtime import prepare_device
from tether.summarization.answers import Answer, Scores
from tether.summarization.controls import Controls
from tether.summarization.corpus import Label, read_split
from tether.summarization.extractive import BASELINES
from tether.summarization.metrics.bertscore import BertScore
from tether.summarization.scoring import Scorer
from tether.summarization.settings import Params
from tether.summarization.sheets import NO_DECODER, Entry, Index, Sheet, settings_of, write_sheet
from tether.summarization.terms.lookup import terms_of

ANSWERS_PER_PART = 512


class Part(BaseModel):
    """The scores of some answers of one entry."""

    entry: int
    scores: list[Scores]


@memory_advice("Name a smaller score.bertscore_model, or lower compute.shards.")
def score_into(
    folder: Path,
    entries: Sequence[Entry],
    params: Params,
    judge: Params,
    at: Places,
    resume: Resume,
    with_baselines: bool,
) -> Sheet | None:
    """Score runs under `params` by the limits of `judge`. A shard only prepares its parts."""
    scorer = _scorer(params, judge, at, resume.shard)
    asked = _asked(scorer, at)
    answers = [list(read_rows(Path(str(entry.summaries)), Answer)) for entry in entries]
    entries = list(entries)
    for name in BASELINES if with_baselines else ():
        entries.append(Entry(system=name, decoder=NO_DECODER, seed=0, file=f"{name}.jsonl"))
        answers.append(asked)

    def score(start: int) -> list[Part]:
        """Take the same requests of all entries together, so their references are embedded once."""
        parts = []
        for number, entry in enumerate(entries):
            some = answers[number][start : start + ANSWERS_PER_PART]
            if not entry.summaries:
                some = [scorer.baseline(entry.system, answer) for answer in some]
            parts += [Part(entry=number, scores=scorer.score(some))] if some else []
        return parts

    found = resume.in_parts(range(0, max(map(len, answers)), ANSWERS_PER_PART), score, Part)
    if found is None:
        return None
    scores: list[list[Scores]] = [[] for _ in entries]
    for part in found:
        scores[part.entry] += part.scores
    settings, stated = settings_of(params, is_variant=folder != paths.SCORES)
    index = Index(
        settings=settings, stated=stated, signature=scorer.signature(asked), entries=entries
    )
    write_sheet(folder, index, scores)
    return Sheet.read(folder)


def write_json(file: Path, content: Mapping[Any, object]) -> None:
    """Write a file that people read in diffs."""
    file.write_text(json.dumps(content, indent=2) + "\n")


def _scorer(params: Params, judge: Params, at: Places, shard: int | None) -> Scorer:
    # A variant may define a term anew to train by. It is still judged as all others are.
    classifier = at(paths.CORRUPTION) if params.controls.custom else paths.CORRUPTION
    if (classifier / "unused").exists():
        classifier = paths.CORRUPTION
    terms = terms_of(params.controls, judge.rl.terms | params.control_terms, classifier)
    return Scorer(
        list(read_split(at(paths.CORPUS), "test")),
        Controls.load(at(paths.CONTROLS)).under(params.spec),
        BertScore(params.score.bertscore_model, params.score.language, prepare_device(shard=shard)),
        terms,
        [name for name in judge.limits if terms.can_score(name, params.controls)],
    )


def _asked(scorer: Scorer, at: Places) -> list[Answer]:
    """Return the test requests, unanswered."""
    labels = read_rows(at(paths.LABELS / "test.jsonl"), Label)
    return [
        Answer(
            id=record.id,
            request=scorer.controls.with_spec(label.request),
            summary="",
            references=[label.reference] if label.reference else record.summaries,
            finished=True,
        )
        for record, label in zip(scorer.records, labels, strict=True)
    ]
