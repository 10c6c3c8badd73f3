"""The page of a program-synthesis experiment."""

import math
from collections.abc import Sequence

from tether.programs.curves import plot_rewards, plot_successes
from tether.programs.records import Record
from tether.programs.results import Group, Results
from tether.programs.settings import Params
from tether.report.page import Block, Code, Marked, Noted, Page, Plot, Section, Table
from tether.report.standings import show_p
from tether.report.statistics import corrected, difference_in_successes, share_of


def page_of(results: Results, params: Params) -> Page:
    """Lay the results out."""
    records = [record for label in results.methods for record in results.groups[label].records]
    solved = [task for task in results.tasks if any(r.solved for r in records if r.task == task)]
    general = {record.task for record in records if record.solves_held_out}
    verdict = (
        f"Of {len(results.tasks)} tasks, {len(solved)} are solved on their training cases by some "
        f"repetition, and {len(general)} on held-out cases too."
    )
    headers = ["task", *results.methods.values()]
    matrices = {
        "Solves training": lambda group: _share(group.training),
        "Also solves held-out": lambda group: _share(group.held_out),
        "Programs executed": _executed,
    }
    plots: list[Block] = [
        Plot(
            "rewards", plot_rewards(results), "The best reward so far: the mean of the repetitions."
        )
    ]
    if solved:
        caption = "The share of repetitions that have solved the training cases, where any did."
        plots.insert(0, Plot("successes", plot_successes(results, solved), caption))
    sections = [
        Section("Methods", _overview(results, params.sweep.baseline)),
        *([Section("Tuning", _tuning(results.ranking))] if results.ranking else []),
        *(
            Section(name, [Table(headers, results.matrix(show), 1)])
            for name, show in matrices.items()
        ),
        Section("Curves", plots),
        Section("Best programs", _best_programs(results, records)),
    ]
    return Page("Program synthesis", verdict, bool(solved), sections)


def _share(hits: Sequence[bool]) -> Noted | str:
    if not hits:
        return "no such cases"
    found = share_of(hits)
    return Noted(f"{sum(hits)} of {len(hits)}", f"{found.low:.0%} to {found.high:.0%}")


def _executed(group: Group) -> Noted:
    found = group.executed
    has_width = not math.isnan(found.low) and found.low < found.high
    return Noted(f"{found.mean:,.0f}", f"{found.low:,.0f} to {found.high:,.0f}" * has_width)


def _overview(results: Results, baseline: str) -> list[Block]:
    groups = {label: results.groups[label] for label in results.methods}
    [base] = (label for label, group in groups.items() if group.records[0].variant == baseline)
    tests = {}
    for label in (label for label in groups if label != base):
        pairs = (
            [results.cells.get((own, task)) for own in (label, base)] for task in results.tasks
        )
        if strata := [(a.held_out, b.held_out) for a, b in pairs if a and b and a.held_out]:
            tests[label] = difference_in_successes(strata)
    notes = {
        label: Noted(f"{100 * test.mean:+.0f} points", f"p {show_p(test.p)}")
        for label, test in zip(tests, corrected(list(tests.values())), strict=True)
    }
    headers = ["method", "tasks", "length", "solves training", "also held-out"]
    headers += ["held-out once simplified", "programs executed"]
    rows = [
        [
            results.methods[label],
            str(len({record.task for record in group.records})),
            str(max(record.length for record in group.records)),
            _share(group.training),
            _share(group.held_out),
            _share(group.simplified),
            _executed(group),
            notes.get(label, ""),
        ]
        for label, group in groups.items()
    ]
    return [
        Table([*headers, f"held-out, against {results.methods[base]}"], rows, 1),
        "A method's name ends with its budget of programs; the paper's is 20M. Small print is a "
        "95% interval. Programs executed is the mean of all repetitions, failures included. The "
        "last column is an exact test within the tasks that both methods ran, with Holm's "
        "correction.",
    ]


def _tuning(ranking: Sequence[Group]) -> list[Block]:
    rows = [
        [group.records[0].label, f"{group.merit:.3f}", _share(group.training), _executed(group)]
        for group in ranking
    ]
    return [
        "All else on this page shows each grid's best point, whose figures its choice flatters.",
        Table(["point", "merit", "solves training", "programs executed"], rows, 1),
    ]


def _best_programs(results: Results, records: Sequence[Record]) -> list[Block]:
    def rank(record: Record) -> tuple[bool, bool, int, float]:
        shortness = -len(record.simplified or "")
        return record.solved, bool(record.simplified_solves_held_out), shortness, record.reward

    def row(best: Record) -> list[str | Marked | Code]:
        verdict = Marked("unsolved", False)
        if best.solved and best.simplified_solves_held_out is False:
            verdict = Marked("fails held-out", False)
        elif best.solved:
            verdict = Marked(
                "held-out too" if best.simplified_solves_held_out else "all cases", True
            )
        program = best.program if best.simplified is None else best.simplified
        found = f"{best.reward:.3f}", f"{best.climb[-1][0]:,}"
        return [best.task, Code(program), verdict, results.methods[best.label], *found]

    rows = [
        row(max(own, key=rank))
        for task in results.tasks
        if (own := [record for record in records if record.task == task])
    ]
    return [
        "The shortest solution once all that it does not need is taken out, and one that solves "
        "held-out cases if any does. Without one, the program with the highest reward.",
        Table(["task", "program", "verdict", "method", "reward", "found after"], rows, 4),
    ]
