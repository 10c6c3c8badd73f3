"""Fitting the controls, and taking each record's request from its reference."""

__lazy_modules__ = ["tether.summarization.experts.names"]

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from statistics import median_low
from typing import Any, NamedTuple

import numpy as np
import regex

from tether.errors import TetherError
from tether.processes import on_all_cores
from tether.summarization.bins import Bins, LengthBins
from tether.summarization.control_settings import (
    ControlSettings,
    CustomBinSettings,
    EntitySettings,
    LengthBinSettings,
)
from tether.summarization.controls import Controls, Mentions
from tether.summarization.copying import MEASURES
from tether.summarization.corpus import Label, Record, in_chunks
from tether.summarization.endings import has_full_stop
from tether.summarization.experts.names import find_names
from tether.summarization.mentions import MAX_MENTIONS, distinct, is_mentioned, keywords
from tether.summarization.sentences import sentences
from tether.summarization.terms.lookup import Terms
from tether.summarization.terms.term import Attempt
from tether.summarization.words import count_words

_PRONOUN = regex.compile(r"(?i)\b(?:he|she|him|his|her|they|them|their|it|its)\b")


class _Taken(NamedTuple):
    """All that is kept of a record: its label so far, its reference and that one's measures."""

    label: Label
    reference: str
    values: dict[str, float]


def label_corpus(
    splits: Mapping[str, Iterable[Record]], settings: ControlSettings, terms: Terms
) -> tuple[Controls, dict[str, list[Label]]]:
    """Fit each control to the split "train" alone, and label the records of every split."""
    # A model uses all cores by itself, and the user's code may not bear being copied.
    each: Any = map if settings.entities or settings.custom else on_all_cores
    take = partial(_take, settings, terms if settings.custom else Terms())
    taken = {
        split: list(chain.from_iterable(each(take, in_chunks(records))))
        for split, records in splits.items()
    }
    controls = _fit_lengths([one.reference for one in taken["train"]], settings)
    for name, edges in settings.measured.items():
        values = np.array([one.values[name] for one in taken["train"]])
        controls.bins[name] = Bins.fit(values, edges, name == "density_bin")
    for label, reference, measures in chain.from_iterable(taken.values()):
        label.request |= {name: bins.index(measures[name]) for name, bins in controls.bins.items()}
        if lengths := controls.length_bin:
            words = lengths.range_for(count_words(reference))
            label.request = {"words": list(words), **label.request}
    return controls, {split: [one.label for one in own] for split, own in taken.items()}


def _take(settings: ControlSettings, terms: Terms, records: list[Record]) -> list[_Taken]:
    labels = _mention_labels(records, settings)
    answers = [
        Attempt(record.document, record.summaries, {}, label.reference or record.summaries[0])
        for record, label in zip(records, labels, strict=True)
    ]
    values = {name: _measure(name, answers, settings, terms) for name in settings.measured}
    return [
        _Taken(label, answer.summary, {name: float(own[row]) for name, own in values.items()})
        for row, (label, answer) in enumerate(zip(labels, answers, strict=True))
    ]


def _fit_lengths(references: Sequence[str], settings: ControlSettings) -> Controls:
    controls = Controls(
        echo=settings.echo,
        usual_length=median_low(map(count_words, references)),
        full_stops=2 * sum(map(has_full_stop, references)) >= len(references),
    )
    if settings.length_bin:
        controls.length_bin = LengthBins.fit(references, settings.length_bin)
    if exact := settings.exact_length:
        bins = LengthBins.fit(references, LengthBinSettings())
        controls.length_bin = bins.model_copy(update={"signal": exact.signal, "is_exact": True})
    if mentions := settings.entities or settings.keywords:
        controls.mentions = Mentions(
            signal=mentions.signal,
            are_entities=bool(settings.entities),
            column=settings.keywords.column if settings.keywords else None,
        )
    return controls


def _measure(
    name: str, answers: Sequence[Attempt], settings: ControlSettings, terms: Terms
) -> np.ndarray:
    if not isinstance(own := settings.measured[name], CustomBinSettings):
        return np.array([MEASURES[name][0](answer.document, answer.summary) for answer in answers])
    values = terms.measure([own.term], answers)[own.term]
    if np.isnan(values).any():
        raise TetherError(f"control.custom.{name}: {own.term} has no value for some references.")
    return values


def _mention_labels(records: Sequence[Record], settings: ControlSettings) -> list[Label]:
    if "mention" not in settings.asks_for:
        return [Label(request={}) for _ in records]
    if settings.entities:
        labels = _entity_labels(records, settings.entities)
    else:
        labels = [Label(request={"mention": []}) for _ in records]
    for record, label in zip(records, labels, strict=True):
        phrases = label.request["mention"]
        if settings.keywords and settings.keywords.column:
            phrases = [*record.mention, *phrases]
        elif not settings.entities:
            phrases = keywords(record.document, record.summaries[0])
        label.request["mention"] = distinct(phrases)[:MAX_MENTIONS]
    return labels


def _entity_labels(records: Sequence[Record], settings: EntitySettings) -> list[Label]:
    references = [record.summaries[0] for record in records]
    labels = []
    for record, names in zip(records, find_names(settings.model, references), strict=True):
        opening = " ".join(record.document.split()[: settings.within_words])
        asked = [name for name in names if is_mentioned(name, opening)]
        labels.append(Label(request={"mention": asked}))
        if asked and settings.trim_references:
            labels[-1].reference = _about(asked, record.summaries[0])
    return labels


def _about(names: Sequence[str], reference: str) -> str:
    """Keep the sentences with a name, and those that go on from one with a pronoun."""
    kept, is_on_topic = [], False
    for sentence in sentences(reference):
        goes_on = is_on_topic and bool(_PRONOUN.search(sentence))
        if is_on_topic := goes_on or any(is_mentioned(name, sentence) for name in names):
            kept.append(sentence)
    return "\n".join(kept) or reference
