"""The page of a routing experiment."""

from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from tether.report.curves import Curves
from tether.report.page import Block, Marked, Page, Plot, Section
from tether.report.plots import add_legend, panels, plot_curves, style_of
from tether.report.standings import Standings
from tether.report.statistics import difference
from tether.routing.drawing import draw_growth, draw_tour
from tether.routing.instances import uniform
from tether.routing.results import GAP, NOTE, Results
from tether.routing.systems import CHOOSERS, FRAGMENTS, SEARCH, UNIFORM_PATHS, System, main_system

_JOINT = {
    "tour_length": "length of tours",
    "path_length": "length of the solver's drawn paths",
    "entropy": "entropy",
    "value_loss": "critic's loss",
    "kl": "KL of the last update",
    "clipped": "share clipped",
}


def page_of(results: Results, pretrain: Curves, joint: Curves) -> Page:
    """Lay the results out."""
    caption = "Each system's mean gap, against its time for one instance on one core."
    sections = [
        Section("Gap against time", [Plot("gaps", _plot_gaps(results), caption), NOTE]),
        *(Section(f"{n:,} cities", _tables(results.standings(n))) for n in results.sizes),
        Section("Sub-solvers on fragments of tours", _tables(results.standings(FRAGMENTS))),
        Section("Sub-solvers on uniform points", _tables(results.standings(UNIFORM_PATHS))),
    ]
    if len(results.variants) > 1:
        sections.insert(0, Section("Variants", _tables(results.variant_standings())))
    if pictures := _pictures(results):
        sections.append(Section("Tours", pictures))
    training: list[Block] = [Marked(text, False) for text in (*pretrain.warnings, *joint.warnings)]
    titles = {"path_length": "length of paths", "gradient_norm": "gradient norm"}
    training.append(Plot("pretrain", plot_curves(pretrain, titles), "The sub-solver alone."))
    titles = {
        name: title
        for name, title in _JOINT.items()
        if name in {*joint.training, *joint.validation}
    }
    training.append(Plot("joint", plot_curves(joint, titles), "Both networks together."))
    return Page("Routing", *_verdict(results), [*sections, Section("Training", training)])


def _verdict(results: Results) -> tuple[str, bool]:
    size, main = results.sizes[0], main_system(results.params.evaluate)
    trained, parts, wins = results.gaps(size, main), [], True
    for chooser in CHOOSERS[1:]:
        test = difference(results.gaps(size, System(chooser, main.solver)), trained)
        assert test
        parts.append(f"{GAP.show(test.mean, '+')} {GAP.interval(test)} with a {chooser}")
        wins &= test.is_real and test.mean > 0
    return (
        f"At {size:,} cities, the trained policy and the {main.solver} solver have a gap of "
        f"{trained.values.mean():.1f}%. It changes by {', and by '.join(parts)}."
    ), wins


def _tables(standings: Standings) -> list[Block]:
    tests = standings.tests_table()
    return [standings.table(), *([tests] if tests.rows else [])]


def _plot_gaps(results: Results) -> Figure:
    figure, axes = panels(len(results.sizes), height=5)
    for panel, size in zip(axes, results.sizes, strict=True):
        shown = [s for s in results.systems[size] if s.chooser != CHOOSERS[2] and not s.is_early]
        for number, system in enumerate(s for s in shown if s.chooser != CHOOSERS[1]):
            twin = replace(system, chooser=CHOOSERS[1])
            pair = [system, twin] if twin in shown else [system]
            seconds = [results.seconds(size, one) for one in pair]
            gaps = [np.mean(results.gaps(size, one).values) for one in pair]
            panel.plot(seconds[:1], gaps[:1], linestyle="", label=system.name, **style_of(number))
            panel.plot(seconds, gaps, ":", markevery=[-1], fillstyle="none", **style_of(number))
        panel.set(title=f"{size:,} cities", xscale="log", xlabel="seconds", ylabel="gap, %")
    axes[0].plot([], [], "o", color="black", fillstyle="none", label="the same with random points")
    add_legend(figure, columns=3)
    return figure


def _pictures(results: Results) -> list[Block]:
    size, main = results.sizes[0], main_system(results.params.evaluate)
    systems = [main, System(CHOOSERS[1], main.solver), SEARCH]
    outcomes = [results.outcomes(size, system)[0] for system in systems]
    if not outcomes[0].tour:
        return []
    [points] = uniform("test", 1, size)
    tours, axes = panels(len(outcomes), height=3.4)
    for panel, outcome in zip(axes, outcomes, strict=True):
        draw_tour(
            panel, points, np.array(outcome.tour), f"{outcome.system}: {outcome.lengths[0]:.2f}"
        )
    growth, axes = panels(2, height=4.4)
    for panel, outcome in zip(axes, outcomes, strict=False):
        dots = draw_growth(panel, points, np.array(outcome.added_at), outcome.system)
    growth.colorbar(dots, ax=axes, label="share of the steps before")
    return [
        Plot("tours", tours, "The first test instance, and each tour's length."),
        Plot("growth", growth, "The order in which its fragments were added."),
    ]
