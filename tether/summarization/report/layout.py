"""The summarization report: the verdict, then the evidence for it."""

import json

from tether.report.page import Block, Folded, Marked, Page, Plot, Section, Table
from tether.report.plots import plot_curves
from tether.report.standings import Entrant, Standings
from tether.report.tradeoff import plot_tradeoff
from tether.summarization.data.survey import HEADERS, LENGTHS_NOTE
from tether.summarization.every_bin import EVERY_BIN
from tether.summarization.measures import HEADLINE, ROUGE_1
from tether.summarization.report.controls import control_sections
from tether.summarization.report.lengths import lengths_section
from tether.summarization.report.results import DELIVERED, JUDGED, Results
from tether.summarization.report.samples import samples_section
from tether.summarization.sheets import NO_DECODER, Run

SKIPPED_SHOWN = 1000


def build_page(results: Results) -> Page:
    """Lay the report out."""
    sections = [
        *_warnings(results),
        *([_constraints(results)] if results.limits else []),
        _systems(results),
        *([results.variants.section()] if results.variants else []),
        *control_sections(results),
        *([lengths_section(results)] if results.controls.length_bin else []),
        *(part(results) for part in (_training, samples_section, _data, _method)),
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
        f"Means over {len(results.records)} test requests. {unaided} unaided: nothing is banned, "
        "forced or edited. strict enforces the request, as tether summarize does, and counts as "
        "empty where it finds no summary. Without a spec, the verdict is on greedy."
    )
    return Section("Constraints", [Table(headers, rows, first_number=2), note, _tradeoff(results)])


def _tradeoff(results: Results) -> Plot:
    """Show the variants if there are any, and else the systems, beside the baselines."""
    runs = results.sheet.runs
    variants = results.variants.like(results.sheet) if results.variants else {}
    shown = {run: samples for run, samples in variants.items() if run[1] != EVERY_BIN}
    shown = shown or {run: runs[run].samples for run in [*results.greedy_runs, DELIVERED]}
    systems = {", ".join(run).removeprefix("variant "): own for run, own in shown.items()}
    systems |= {run[0]: scored.samples for run, scored in runs.items() if run[1] == NO_DECODER}
    caption = "Quality against each cost on the test set, with 95% intervals over documents."
    return Plot("tradeoff", plot_tradeoff(systems, ROUGE_1, results.limits), caption)


def _systems(results: Results) -> Section:
    entrants = [
        Entrant(run, scored.samples, against=("ml", run[1]) if run[0] == "rl" else None)
        for run, scored in results.sheet.runs.items()
    ]
    notes = [
        "All on 0 to 100, with 95% intervals over documents. ✓ is better and ✗ worse than ml under "
        "the same decoder, at p < 0.05 after Holm's correction. That holds for these two models: "
        "only a sweep over seeds shows whether it would after training again.",
        "base is the model before training, which never sees the request; ml has had supervised "
        "training; rl has had constrained policy gradient after that. lead is a document's first "
        "three sentences, and extractive its most central ones that fit the requested length.",
    ]
    return Section(
        "Systems", [Standings(("System", "Decoder"), HEADLINE, entrants).table(), *notes]
    )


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
        [name, str(value).replace("|", " | ")]
        for name, value in results.sheet.index.signature.items()
    ]
    settings = Folded(
        "Settings", json.dumps(results.params.in_full(), indent=2, ensure_ascii=False)
    )
    return Section("Method", [Table(["Signature", ""], signature), settings])
