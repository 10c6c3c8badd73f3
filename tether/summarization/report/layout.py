"""The summarization report: the verdict, then the evidence for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from tether.report.curves import Curves
from tether.report.page import Block, Folded, Marked, Page, Plot, Section, Table
from tether.report.plots import BLUE, GREEN, ORANGE, add_legend, panels, plot_curves
from tether.rl.validation import TOLERANCE
from tether.summarization.answers import Answer, Scores
from tether.summarization.controls import Controls, describe_range
from tether.summarization.corpus import Record
from tether.summarization.settings import Params
from tether.summarization.terms import TERMS
from tether.summarization.words import count_words

Run = tuple[str, str]  # A system and a decoder.

JUDGED: Run = ("rl", "greedy")
SAMPLES = 6
METRIC_TITLES = {
    "rouge1": "ROUGE‑1",
    "rouge2": "ROUGE‑2",
    "rougeL": "ROUGE‑L",
    "rougeLsum": "ROUGE‑Lsum",
    "bertscore": "BERTScore",
    "satisfied": "Requests satisfied",
    "repeated_trigrams": "Repeated trigrams",
    "unfinished": "Unfinished",
    "bad_endings": "Unfinished or broken",
}


@dataclass(frozen=True)
class Results:
    """All that a run of the pipeline found."""

    params: Params
    controls: Controls
    records: Sequence[Record]
    token_counts: Mapping[str, Mapping[str, int]]
    curves: Mapping[str, Curves]
    answers: Mapping[Run, Sequence[Answer]]
    scores: Mapping[Run, Sequence[Scores]]
    metrics: Mapping[str, Mapping[str, Mapping[str, float]]]
    signature: Mapping[str, str | int]

    @property
    def greedy_runs(self) -> list[Run]:
        """Each system under the decoder that validation uses."""
        return [run for run in self.scores if run[1] == "greedy"]

    def reached(self, run: Run, term: str) -> Marked:
        """Return a constrained term's mean on the test set, marked as met or not."""
        mean = fmean(row.terms[term] for row in self.scores[run])
        return Marked(f"{mean:.4f}", good=mean <= self.params.rl.constraints[term] + TOLERANCE)


def build_page(results: Results) -> Page:
    """Lay the report out."""
    limits = results.params.rl.constraints
    missed = [term for term in limits if not results.reached(JUDGED, term).good]
    if missed:
        verdict = f"The rl model does not meet its limit on {', '.join(missed)}."
    else:
        verdict = "The rl model meets every limit." if limits else "No limits were set."
    parts = (_systems, _lengths, _training, _samples, _method)
    sections = [part(results) for part in ((_constraints, *parts) if limits else parts)]
    return Page("Length-controlled summarization", verdict, not missed, sections)


def _constraints(results: Results) -> Section:
    runs = [JUDGED, ("rl", "beam"), ("ml", "greedy")]
    rows: list[list[str | Marked]] = [
        [term, TERMS[term].description, f"{limit:g}", *(results.reached(run, term) for run in runs)]
        for term, limit in results.params.rl.constraints.items()
    ]
    headers = ["Constraint", "Meaning", "Limit", *(", ".join(run) for run in runs)]
    note = (
        f"Means over {len(results.records)} test requests. The verdict is on greedy decoding, "
        "unaided: no rule alters the logits or the text."
    )
    return Section("Constraints", [Table(headers, rows, first_number=2), note])


def _systems(results: Results) -> Section:
    rows = [
        [system, decoder, *(f"{metrics[name]:.1f}" for name in METRIC_TITLES)]
        for system, decoders in results.metrics.items()
        for decoder, metrics in decoders.items()
    ]
    note = (
        "All on 0 to 100. base is the pretrained model, which never sees the request; ml has had "
        "supervised training; rl has had constrained policy gradient after that. Each request is "
        "scored against the references of its own record."
    )
    table = Table(["System", "Decoder", *METRIC_TITLES.values()], rows, first_number=2)
    return Section("Systems", [table, note])


def _lengths(results: Results) -> Section:
    ranges = results.controls.length_bin.ranges
    asked = np.array([ranges.index(tuple(a.request["words"])) for a in results.answers[JUDGED]])
    runs = results.greedy_runs
    longest = 2 + max(ranges[-1][0], *(row.words for run in runs for row in results.scores[run]))
    lows = np.array([low for low, _ in ranges]) - 0.5
    heights = np.diff([*lows, longest])
    across = asked + np.random.default_rng(0).uniform(-0.35, 0.35, len(asked))

    figure, axes = panels(len(runs), height=4.2, sharey=True)
    for panel, run in zip(axes, runs, strict=True):
        written = np.array([row.words for row in results.scores[run]])
        hit = np.array([row.metrics["satisfied"] == 1 for row in results.scores[run]])
        panel.bar(range(len(ranges)), heights, 0.9, lows, color=GREEN, alpha=0.2, label="requested")
        panel.scatter(across[hit], written[hit], 4, BLUE, label="in range")
        panel.scatter(across[~hit], written[~hit], 12, ORANGE, marker="x", lw=0.8, label="missed")
        panel.set_xticks(range(len(ranges)), map(describe_range, ranges), rotation=60)
        panel.set(title=f"{run[0]}: {hit.mean():.1%} in range", xlabel="words requested")
    axes[0].set(ylabel="words written", ylim=(0, longest))
    add_legend(figure)
    caption = "Each mark is one test request under greedy decoding."
    return Section("Requested against written length", [Plot("lengths", figure, caption)])


def _training(results: Results) -> Section:
    limits, rl = results.params.rl.constraints, results.curves["rl"]
    satisfied = {"satisfied": "share of requests satisfied"}
    blocks: list[Block] = [
        Plot(
            "reward",
            plot_curves(rl, {"reward": "reward", **satisfied}),
            "RL. Training batches hold random samples; validation uses greedy decoding.",
        )
    ]
    if limits:
        cost_limits = {f"cost/{term}": limit for term, limit in limits.items()}
        costs = plot_curves(rl, {f"cost/{term}": term for term in limits}, cost_limits)
        multipliers = plot_curves(rl, {f"multiplier/{term}": f"λ of {term}" for term in limits})
        blocks += [
            Plot("costs", costs, "The cost of each constraint during RL."),
            Plot(
                "multipliers",
                multipliers,
                "The multipliers. Each rises while the samples' cost is over "
                f"{1 - results.params.rl.multipliers.margin:.0%} of its limit.",
            ),
        ]
    warm_start = plot_curves(results.curves["ml"], {"loss": "ML loss per token", **satisfied})
    return Section("Training", [*blocks, Plot("warm-start", warm_start, "The ML warm start.")])


def _samples(results: Results) -> Section:
    records, runs = results.records, results.greedy_runs
    by_length = np.argsort([count_words(record.summaries[0]) for record in records], kind="stable")
    blocks: list[Block] = ["Greedy summaries, picked evenly from short requests to long ones."]
    for group in np.array_split(by_length, min(SAMPLES, len(records))):
        row = group[len(group) // 2]
        asked = describe_range(results.answers[JUDGED][row].request["words"])
        cells = [_sample(results.answers[run][row], results.scores[run][row]) for run in runs]
        blocks += [
            Folded(f"{asked} words requested of {records[row].id}", records[row].document),
            Table(["Reference", *(run[0] for run in runs)], [[records[row].summaries[0], *cells]]),
        ]
    return Section("Samples", blocks)


def _sample(answer: Answer, scores: Scores) -> Marked:
    label = f"{scores.words} words" + ("" if answer.finished else ", unfinished")
    return Marked(label, good=scores.metrics["satisfied"] == 1, note=answer.summary)


def _method(results: Results) -> Section:
    counts = [[split, *map(str, row.values())] for split, row in results.token_counts.items()]
    headers = ["Split", "Records", "With the document cut", "With the training target cut"]
    signature = [
        [name, str(value).replace("|", " | ")] for name, value in results.signature.items()
    ]
    return Section(
        "Data and method",
        [
            Table(headers, counts, first_number=1),
            Table(["Signature", ""], signature),
            Folded("Settings", results.params.model_dump_json(indent=2)),
        ],
    )
