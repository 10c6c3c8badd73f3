"""The summarization report: the verdict, then the evidence for it."""

import json

import numpy as np

from tether.report.page import Block, Folded, Marked, Page, Plot, Section, Table
from tether.report.plots import plot_curves
from tether.summarization.answers import Answer, Scores
from tether.summarization.data.survey import HEADERS, LENGTHS_NOTE
from tether.summarization.report.controls import control_sections, metrics_table
from tether.summarization.report.lengths import lengths_section
from tether.summarization.report.results import DELIVERED, JUDGED, Results, Run
from tether.summarization.requests import describe_request
from tether.summarization.words import count_words

SAMPLES = 6
SKIPPED_SHOWN = 1000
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


def build_page(results: Results) -> Page:
    """Lay the report out."""
    sections = [
        *_warnings(results),
        *([_constraints(results)] if results.limits else []),
        _systems(results),
        *control_sections(results),
        *([lengths_section(results)] if results.controls.length_bin else []),
        *(part(results) for part in (_training, _samples, _data, _method)),
    ]
    return Page("Controllable summarization", *_verdict(results), sections)


def _verdict(results: Results) -> tuple[str, bool]:
    """Judge a spec on what `tether summarize` delivers, and else the model unaided."""
    spec, limits, total = results.params.spec, results.limits, len(results.records)

    def on_limits(run: Run) -> tuple[str, bool]:
        if missed := [limit.term for limit in limits if results.misses(run, limit)]:
            return f"does not meet its limit on {', '.join(missed)}", False
        if unknown := [limit.term for limit in limits if results.mean(run, limit.term) is None]:
            return f"misses no limit, but has no test value of {', '.join(unknown)}", True
        return "meets every limit" if limits else "was set no limits", True

    unaided, holds = on_limits(JUDGED)
    if not spec:
        return f"The rl model {unaided}.", holds
    enforced, holds = on_limits(DELIVERED)
    complying = results.satisfied(DELIVERED)
    verdict = (
        f"The spec of {spec} is {'met' if complying == total else 'not met'}: {complying} of "
        f"{total} test summaries comply under strict decoding, where the rl model {enforced}. "
        f"Unaided, {results.satisfied(JUDGED) / total:.0%} comply, and it {unaided}."
    )
    stated = {part for part, value in spec if value}
    if others := sorted(results.answers[DELIVERED][0].request.keys() - stated):
        verdict += f" Each request also has the {' and '.join(others)} of its reference."
    return verdict, holds and complying == total


def _warnings(results: Results) -> list[Section]:
    return [
        Section(
            f"What went wrong in {name} training",
            [
                *(Marked(warning, good=False) for warning in curves.warnings),
                f"The {name} model is that of step {curves.kept_step}, which validated best.",
            ],
        )
        for name, curves in results.curves.items()
        if curves.warnings
    ]


def _constraints(results: Results) -> Section:
    runs = [JUDGED, ("rl", "beam"), DELIVERED, ("ml", "greedy")]
    rows: list[list[str | Marked]] = [
        [
            limit.term,
            results.terms[limit.term].description,
            str(limit),
            *(results.reached(run, limit) for run in runs),
        ]
        for limit in results.limits
    ]
    headers = ["Constraint", "Meaning", "Limit", *(", ".join(run) for run in runs)]
    n = results.params.decode.block_ngrams
    unaided = f"beam blocks repeats of {n} tokens. greedy is" if n else "greedy and beam are"
    note = (
        f"Means over {len(results.records)} test requests. {unaided} unaided: no rule alters the "
        "logits or the text. strict enforces the request, as tether summarize does, and counts as "
        "empty where it finds no summary. Without a spec, the verdict is on greedy."
    )
    return Section("Constraints", [Table(headers, rows, first_number=2), note])


def _systems(results: Results) -> Section:
    note = (
        "All on 0 to 100. base is the model before training, which never sees the request; ml has "
        "had supervised training; rl has had constrained policy gradient after that. Each request "
        "is scored against the references of its own record."
    )
    return Section("Systems", [metrics_table(results, METRIC_TITLES), note])


def _training(results: Results) -> Section:
    limits, rl = results.limits, results.curves["rl"]
    satisfied = {"satisfied": "share of requests satisfied"}
    blocks: list[Block] = [
        Plot(
            "reward",
            plot_curves(rl, {"reward": "reward", **satisfied}),
            "RL. Training batches hold random samples; validation uses greedy decoding.",
        )
    ]
    if limits:
        titles = {f"cost/{limit.term}": limit.term for limit in limits}
        lines = {key: [x.value for x in limits if x.term == term] for key, term in titles.items()}
        multipliers = {f"multiplier/{limit.name}": f"λ of {limit.name}" for limit in limits}
        blocks += [
            Plot("costs", plot_curves(rl, titles, lines), "Each constrained term during RL."),
            Plot(
                "multipliers",
                plot_curves(rl, multipliers),
                "The multipliers. Each rises until the samples keep to its limit with a margin.",
            ),
        ]
    warm_start = plot_curves(results.curves["ml"], {"loss": "ML loss per token", **satisfied})
    return Section("Training", [*blocks, Plot("warm-start", warm_start, "The ML warm start.")])


def _samples(results: Results) -> Section:
    records, runs = results.records, [*results.greedy_runs, DELIVERED]
    by_length = np.argsort([count_words(record.summaries[0]) for record in records], kind="stable")
    blocks: list[Block] = ["Picked evenly from short references to long ones."]
    for group in np.array_split(by_length, min(SAMPLES, len(records))):
        row = group[len(group) // 2]
        asked = describe_request(results.answers[JUDGED][row].request)
        cells = [_sample(results.answers[run][row], results.scores[run][row]) for run in runs]
        blocks += [
            Folded(f"Asked of {records[row].id}: {asked}", records[row].document),
            Table(
                ["Reference", *map(", ".join, runs)],
                [[results.answers[JUDGED][row].references[0], *cells]],
            ),
        ]
    return Section("Samples", blocks)


def _sample(answer: Answer, scores: Scores) -> Marked:
    if answer.error:
        return Marked("no summary", good=False, note=answer.error)
    label = f"{scores.words} words" + ("" if answer.finished else ", unfinished")
    return Marked(label, good=scores.metrics["satisfied"] == 1, note=answer.summary)


def _data(results: Results) -> Section:
    survey, model = results.survey, results.params.model
    lost = [
        [split, *(losses.describe() for losses in texts.values())]
        for split, texts in results.losses.items()
    ]
    kept = (
        "the opening and the sentences that add most"
        if model.long_documents == "select"
        else "the head"
    )
    blocks: list[Block] = [
        survey.outline,
        Table(HEADERS, survey.rows, first_number=2),
        LENGTHS_NOTE,
    ]
    if left_out := survey.left_out(SKIPPED_SHOWN):
        blocks.append(Folded("What is left out", "\n".join(left_out)))
    blocks += [
        f"The model reads {model.max_document_tokens} tokens, and of a longer document {kept}. "
        f"A training target is cut at {model.max_summary_tokens}.",
        Table(["Split", "Documents", "Training targets"], lost),
    ]
    return Section("Data", blocks)


def _method(results: Results) -> Section:
    signature = [
        [name, str(value).replace("|", " | ")] for name, value in results.signature.items()
    ]
    settings = Folded(
        "Settings", json.dumps(results.params.in_full(), indent=2, ensure_ascii=False)
    )
    return Section("Method", [Table(["Signature", ""], signature), settings])
