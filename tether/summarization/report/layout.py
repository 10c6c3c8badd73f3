"""The summarization report: the verdict, then the evidence for it."""

import numpy as np

from tether.report.page import Block, Folded, Marked, Page, Plot, Section, Table
from tether.report.plots import plot_curves
from tether.summarization.answers import Answer, Scores
from tether.summarization.data.survey import HEADERS, LENGTHS_NOTE
from tether.summarization.ranges import describe_range
from tether.summarization.report.lengths import lengths_section
from tether.summarization.report.results import DELIVERED, JUDGED, Results, Run
from tether.summarization.terms import TERMS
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
    parts = [_systems, lengths_section, _training, _samples, _data, _method]
    sections = [part(results) for part in ([_constraints] if results.params.limits else []) + parts]
    return Page("Length-controlled summarization", *_verdict(results), sections)


def _verdict(results: Results) -> tuple[str, bool]:
    """Judge a spec on what `tether summarize` delivers, and else the model unaided."""
    spec, limits, total = results.params.spec, results.params.limits, len(results.records)

    def on_limits(run: Run) -> tuple[str, bool]:
        if missed := [term for term in limits if not results.reached(run, term).good]:
            return f"does not meet its limit on {', '.join(missed)}", False
        return "meets every limit" if limits else "was set no limits", True

    unaided, holds = on_limits(JUDGED)
    if not spec:
        return f"The rl model {unaided}.", holds
    enforced, holds = on_limits(DELIVERED)
    complying = results.satisfied(DELIVERED)
    verdict = (
        f"The spec of {describe_range(spec.words)} words is "
        f"{'met' if complying == total else 'not met'}: {complying} of {total} test summaries "
        f"comply under strict decoding, where the rl model {enforced}. Unaided, it writes "
        f"{results.satisfied(JUDGED) / total:.0%} in range, and {unaided}."
    )
    return verdict, holds and complying == total


def _constraints(results: Results) -> Section:
    runs = [JUDGED, ("rl", "beam"), DELIVERED, ("ml", "greedy")]
    rows: list[list[str | Marked]] = [
        [term, TERMS[term].description, f"{limit:g}", *(results.reached(run, term) for run in runs)]
        for term, limit in results.params.limits.items()
    ]
    headers = ["Constraint", "Meaning", "Limit", *(", ".join(run) for run in runs)]
    note = (
        f"Means over {len(results.records)} test requests. greedy and beam are unaided: no "
        "rule alters the logits or the text. strict enforces the range, as tether summarize does, "
        "and counts as empty where it finds no summary. Without a spec, the verdict is on greedy."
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


def _training(results: Results) -> Section:
    limits, rl = results.params.limits, results.curves["rl"]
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
    records, runs = results.records, [*results.greedy_runs, DELIVERED]
    by_length = np.argsort([count_words(record.summaries[0]) for record in records], kind="stable")
    blocks: list[Block] = ["Picked evenly from short references to long ones."]
    for group in np.array_split(by_length, min(SAMPLES, len(records))):
        row = group[len(group) // 2]
        asked = describe_range(results.answers[JUDGED][row].request["words"])
        cells = [_sample(results.answers[run][row], results.scores[run][row]) for run in runs]
        blocks += [
            Folded(f"{asked} words requested of {records[row].id}", records[row].document),
            Table(["Reference", *map(", ".join, runs)], [[records[row].summaries[0], *cells]]),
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
    settings = Folded("Settings", results.params.model_dump_json(indent=2))
    return Section("Method", [Table(["Signature", ""], signature), settings])
