"""How well each control is followed, by its own measure and bin by bin."""

from collections.abc import Mapping, Sequence

import numpy as np

from tether.report.page import Block, Noted, Section, Table
from tether.report.standings import Entrant, Standings
from tether.report.statistics import Sample
from tether.summarization.every_bin import EVERY_BIN, in_every_bin
from tether.summarization.measures import ROUGE_1, control_measures
from tether.summarization.ranges import describe_range
from tether.summarization.report.results import DELIVERED, JUDGED, Results
from tether.summarization.requests import Request
from tether.summarization.sheets import Run

Systems = Mapping[Run, Mapping[str, Sample]]


def control_sections(results: Results) -> list[Section]:
    """Return the measures of all controls and, for those with bins, of each bin."""
    runs = results.sheet.runs
    if not (measures := control_measures(runs[JUDGED].samples)):
        return []
    entrants = [Entrant(run, runs[run].samples) for run in results.answers]
    blocks: list[Block] = [Standings(("System", "Decoder"), measures, entrants).table()]
    if "appear" in runs[JUDGED].samples:
        blocks.append("A measure of phrases leaves out the requests that name none.")

    systems = {run: runs[run].samples for run in [*results.greedy_runs, ("rl", "beam"), DELIVERED]}
    variants = results.variants.like(results.sheet) if results.variants else {}
    asked = [answer.request for answer in results.answers[JUDGED]]
    own: Systems = {**systems, **{run: s for run, s in variants.items() if run[1] != EVERY_BIN}}
    blocks += _by_bin(results, own, asked, "each bin's requests")
    if every := {run: samples for run, samples in variants.items() if run[1] == EVERY_BIN}:
        pairs = list(zip((record.document for record in results.records), asked, strict=True))
        varied = in_every_bin(pairs, results.controls)
        # Of each request, only the part that was varied counts towards a bin.
        keys = ["words" if name == "length_bin" else name for _, name, _ in varied]
        requests = [{key: own[key]} for key, (_, _, own) in zip(keys, varied, strict=True)]
        blocks += _by_bin(results, every, requests, "all documents, asked for each bin,")
    return [Section("Controls", blocks)]


def _by_bin(
    results: Results, systems: Systems, asked: Sequence[Request], whose: str
) -> list[Block]:
    controls, blocks = results.controls, list[Block]()
    bins = {
        name: {
            label: [r.get(name) == index for r in asked] for index, label in enumerate(own.labels)
        }
        for name, own in controls.bins.items()
    }
    if lengths := controls.length_bin:
        # An exact length, or a spec's range, goes into the bin that its lowest length is in.
        places = np.array([lengths.index(r["words"][0]) if "words" in r else -1 for r in asked])
        labels = map(describe_range, lengths.ranges)
        if not (results.params.spec and results.params.spec.words):
            bins["length_bin"] = {label: list(places == n) for n, label in enumerate(labels)}
    for name, members in bins.items():
        if not any(map(any, members.values())):
            continue
        used = {label: np.array(rows) for label, rows in members.items() if any(rows)}
        rows: list[Sequence[str | Noted]] = [["requests", *(str(m.sum()) for m in used.values())]]
        rows += [
            [", ".join(run), *(_cell(samples, name, member) for member in used.values())]
            for run, samples in systems.items()
        ]
        note = f"{name}: the share of {whose} that is met, in %, with ROUGE‑1 under it."
        blocks += [note, Table(["Bin", *used], rows, first_number=1)]
    return blocks


def _cell(samples: Mapping[str, Sample], control: str, members: np.ndarray) -> Noted:
    hits, quality = (samples[n].values[:, members].mean() for n in (f"in_{control}", ROUGE_1.name))
    return Noted(f"{100 * hits:.1f}", ROUGE_1.show(quality))
